function to_logic(holds : boolean) return std_logic is
begin
    if holds then return '1'; else return '0'; end if;
end function;

function to_logic(word : unsigned) return std_logic is
begin
    return word(word'right);
end function;

function to_word(value : std_logic) return unsigned is
    variable word : unsigned(0 downto 0);
begin
    word(0) := value;
    return word;
end function;

function mux(sel, if_high, if_low : std_logic) return std_logic is
begin
    if sel then return if_high; else return if_low; end if;
end function;

function mux(sel : std_logic; if_high, if_low : unsigned) return unsigned is
begin
    if sel then return if_high; else return if_low; end if;
end function;

function mux(sel : std_logic; if_high, if_low : signed) return signed is
begin
    if sel then return if_high; else return if_low; end if;
end function;
