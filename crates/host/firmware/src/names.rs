//! The names in a header. Those at file scope start with one prefix, and a port's field has the signal's name where C
//! and C++ allow it.

use std::collections::HashMap;

use nngen_spec::{SignalId, Spec, legal_name};

/// The keywords of C and C++, and the macros of common compilers and headers that are not in capitals.
const RESERVED: &str = "alignas alignof and and_eq asm assert auto bitand bitor bool break case catch char char8_t \
    char16_t char32_t class co_await co_return co_yield compl complex concept const const_cast consteval constexpr \
    constinit continue decltype default delete do double dynamic_cast else enum errno explicit export extern false \
    float for friend goto i386 if inline int linux long mutable namespace new noexcept noreturn not not_eq nullptr \
    operator or or_eq private protected public register reinterpret_cast requires restrict return short signed sizeof \
    static static_assert static_cast stderr stdin stdout struct switch template this thread_local throw true try \
    typedef typeid typename typeof typeof_unqual union unix unsigned using virtual void volatile wchar_t while xor xor_eq";

/// What the names at file scope start with, before a `_`, in the header of the module with this name.
pub fn prefix(name: &str) -> String {
    let name = legal_name(name);
    if name.starts_with('_') { format!("n{name}") } else { name }
}

pub struct Names {
    pub prefix: String,
    fields: HashMap<SignalId, String>,
}

impl Names {
    pub fn new(spec: &Spec, name: &str) -> Self {
        let ports = || spec.inputs().iter().chain(&spec.outputs).map(|&id| (id, &spec.signal(id).name));
        // Names that can stay are taken first, so that a changed one does not push them aside.
        let mut taken = nngen_spec::Names::default();
        ports().for_each(|(_, name)| _ = taken.take(name));
        let mut field = |name: &String| match is_barred(name) {
            true => taken.fresh(&format!("port_{name}")),
            false => name.clone(),
        };
        Self { prefix: prefix(name), fields: ports().map(|(id, name)| (id, field(name))).collect() }
    }

    pub fn guard(&self) -> String {
        format!("NNGEN_{}_H", self.prefix)
    }

    pub fn field(&self, port: SignalId) -> &str {
        &self.fields[&port]
    }
}

/// Several capitals, as in `NULL` or `INT8_MAX`, may well be a macro, and a name that ends in `_t` a type.
fn is_barred(name: &str) -> bool {
    let starts_with_capitals = name.bytes().take_while(u8::is_ascii_uppercase).count() > 1;
    starts_with_capitals
        || name.starts_with('_')
        || name.ends_with("_t")
        || RESERVED.split(' ').any(|word| word == name)
}
