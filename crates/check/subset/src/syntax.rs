//! The subset's syntax tree.

#[derive(Clone, Copy)]
pub struct Name<'a> {
    pub text: &'a str,
    pub line: u32,
}

pub struct Module<'a> {
    pub name: Name<'a>,
    pub ports: Vec<Name<'a>>,
    /// Those of the header come first.
    pub items: Vec<Item<'a>>,
}

pub enum Item<'a> {
    Declaration(Box<Declaration<'a>>),
    Parameter { declaration: Box<Declaration<'a>>, is_local: bool },
    Genvar(Name<'a>),
    Function(Box<Function<'a>>),
    Assign(Assignment<'a>),
    Always { line: u32, trigger: Trigger<'a>, body: Box<Statement<'a>> },
    Initial { line: u32, body: Box<Statement<'a>> },
    Instance(Instance<'a>),
    For(Box<Loop<'a>>, Vec<Item<'a>>),
    If(u32, Expr<'a>, [Vec<Item<'a>>; 2]),
}

/// Names that share a type.
pub struct Declaration<'a> {
    pub direction: Option<Direction>,
    pub kind: Option<Kind>,
    pub is_signed: bool,
    pub bits: Option<[Expr<'a>; 2]>,
    pub names: Vec<Declared<'a>>,
}

pub struct Declared<'a> {
    pub name: Name<'a>,
    pub words: Option<Box<[Expr<'a>; 2]>>,
    pub value: Option<Box<Expr<'a>>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    Input,
    Output,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Wire,
    Reg,
    Integer,
}

pub struct Function<'a> {
    pub result: Declaration<'a>,
    /// Arguments and local variables.
    pub declarations: Vec<Declaration<'a>>,
    pub body: Statement<'a>,
}

pub enum Trigger<'a> {
    /// `@*`
    Anything,
    Signals(Vec<Name<'a>>),
    RisingEdges(Vec<Name<'a>>),
}

pub struct Instance<'a> {
    pub module: Name<'a>,
    pub parameters: Vec<Connection<'a>>,
    pub ports: Vec<Connection<'a>>,
}

/// Without a name it goes by position.
pub struct Connection<'a> {
    pub name: Option<&'a str>,
    pub value: Option<Expr<'a>>,
}

pub struct Assignment<'a> {
    pub line: u32,
    pub target: Expr<'a>,
    pub value: Expr<'a>,
}

/// `for (counter = start; condition; counter = next)`
pub struct Loop<'a> {
    pub counter: Name<'a>,
    pub start: Expr<'a>,
    pub condition: Expr<'a>,
    pub next: Expr<'a>,
}

pub enum Statement<'a> {
    Block(Vec<Declaration<'a>>, Vec<Statement<'a>>),
    Blocking(Assignment<'a>),
    NonBlocking(Assignment<'a>),
    If(Expr<'a>, Box<[Statement<'a>; 2]>),
    /// The arm without labels is the default.
    Case(Expr<'a>, Vec<(Vec<Expr<'a>>, Statement<'a>)>),
    For(Box<Loop<'a>>, Box<Statement<'a>>),
}

pub enum Expr<'a> {
    Number(Number),
    Select(Name<'a>, Box<[Index<'a>]>),
    Unary(Unary, Box<Expr<'a>>),
    /// Applied from left to right. It is a list because sums can have too many terms for recursion.
    Binary(Box<Expr<'a>>, Vec<(Binary, Expr<'a>)>),
    Conditional(Box<[Expr<'a>; 3]>),
    Concatenation(Vec<Expr<'a>>),
    Replication(Box<[Expr<'a>; 2]>),
    Call(Name<'a>, Box<[Expr<'a>]>),
}

#[derive(Clone, Copy, PartialEq)]
pub struct Number {
    pub line: u32,
    pub bits: Option<u32>,
    pub is_signed: bool,
    /// None if it needs more than 64 bits, or has wildcards.
    pub value: Option<u64>,
    /// The bits written as `?` or `z`, and the rest, if they fit in 64.
    pub pattern: Option<Pattern>,
}

#[derive(Clone, Copy, PartialEq)]
pub struct Pattern {
    pub wild: u64,
    pub fixed: u64,
}

pub enum Index<'a> {
    One(Expr<'a>),
    Range(Expr<'a>, Expr<'a>),
    /// `[base +: count]`
    Up(Expr<'a>, Expr<'a>),
    /// `[base -: count]`
    Down(Expr<'a>, Expr<'a>),
}

#[derive(Clone, Copy)]
pub enum Unary {
    Plus,
    Minus,
    Invert,
    Not,
    Reduce,
    Signed,
    Unsigned,
    Clog2,
}

#[derive(Clone, Copy)]
pub enum Binary {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    Power,
    ShiftLeft,
    ShiftRight,
    And,
    Or,
    Xor,
    Xnor,
    /// Whether it holds where the left is less, equal and greater.
    Compare([bool; 3]),
    Both,
    Either,
}
