//! Each case is the inside of a module whose second line it starts on.

use crate::Refusal;

const MODELS: &str =
    "module CARRY2 #(parameter MODE = \"YES\") (input [1:0] s, output [1:0] o); assign o = ~s; endmodule";

fn check(verilog: &str) -> Result<(), Refusal> {
    crate::check(verilog, MODELS).map(drop)
}

const HELPERS: &str = "
module pass #(parameter W = 1) (input [W-1:0] a, output [W-1:0] y); assign y = a; endmodule
module delay (c, d, q); input c, d; output q; reg q; always @(posedge c) q <= d; endmodule";

fn module(body: &str) -> String {
    format!("module top (input wire clk, rst, a, input wire [3:0] x, output wire y);\n{body}\nendmodule{HELPERS}")
}

#[test]
fn honest_verilog_is_accepted() {
    for body in [
        "assign y = a; /* synthesis keeps this */ // Neuron full_case: `ifdef \u{e9}",
        "`timescale 1ns / 1ps\r\n/* verilator lint_off UNUSED */ (* keep = 1, ram_style = \"block\" *) wire t = a; assign y = t;",
        "reg t = 0; always @(posedge clk) t <= rst ? 1'b0 : a; assign y = t;",
        "reg t; always @(posedge clk or posedge rst) begin if (rst) t <= 0; else t <= a; end assign y = t;",
        "reg t, u; always @(posedge clk) begin u = a ^ rst; t <= u; end assign y = t;",
        "reg t; always @(*) begin t = 0; if (a) t = x[0]; t = ~t; end assign y = t;",
        "reg t; always @(a or x) if (a) t = x[0]; else t = x[1]; assign y = t;",
        "reg t; always @* case (x[1:0]) 0, 1: t = a; 2'd2: t = 0; 2'b11: t = 1; endcase assign y = t;",
        "reg t; always @ ( * ) casez (x) 4'b1???: t = a; 4'b0???: t = 0; endcase assign y = t;",
        "integer i; reg [3:0] t; always @* for (i = 0; i < 4; i = i + 1) if (i > 0) t[i] = x[i-1]; else t[i] = a; assign y = ^t;",
        "function [1:0] half(input p, input q); half = {p & q, p ^ q}; endfunction assign y = |half(a, rst);",
        "localparam N = 2 ** 2, B = $clog2(N); wire [N:0] c; assign c[0] = a; genvar i;
         generate for (i = 0; i < N; i = i + 1) begin : g wire t = c[i] & x[i]; assign c[i+1] = t; end endgenerate
         if (B == 2) assign y = c[N]; else assign y = c[9];",
        "reg [7:0] m [0:9]; integer i; initial for (i = 0; i < 10; i = i + 1) m[i] = i * 3; assign y = m[x][2];",
        "wire [15:0] w = {4{x}}; assign y = ^w[x[1:0] * 4 +: 4] ^ ($signed(x) >>> 1 < -4'sd2) ^ (x / 3 == 1);",
        "wire [3:0] t; pass #(.W(4)) p (.a(x), .y(t)); wire q; delay d (clk, q ^ t[0], q); assign y = q;",
        "wire t; CARRY2 #(.MODE(\"NO\")) c (.s({t, a}), .o({y, t}));",
        "`define GUARD\nassign y = later; wire later = a;",
    ] {
        assert_eq!(check(&module(body)), Ok(()), "{body}");
    }
}

#[test]
fn what_tools_read_differently_is_refused_on_its_line() {
    for (body, reason) in [
        ("`ifdef SYNTHESIS", "`ifdef can give"),
        ("`include \"a.vh\"", "`include can give"),
        ("`define A 1", "`define can give"),
        ("`default_nettype wand", "`default_nettype can give"),
        ("// synthesis translate_off", "is an order"),
        ("/*synopsys  full_case*/", "is an order"),
        ("// pragma synthesis_off", "is an order"),
        ("/* verilator public */", "is an order"),
        ("// note\rassign y = a;", "carriage return"),
        ("always @* (* full_case *) case (a) endcase", "attribute `full_case`"),
        ("(* init = 1 *) reg t;", "attribute `init`"),
        ("assign #1 y = a;", "delay"),
        ("reg t; always @(posedge clk) t <= #1 a;", "delay"),
        ("assign y = a ? 1'bx : 1'b0;", "no definite value"),
        ("assign y = a ? 1'bz : 1'b0;", "its own of z"),
        ("assign y = a === 1'b1;", "tells x and z apart"),
        ("assign y = '1;", "needs a base"),
        ("assign y = x < 1.5;", "whole numbers"),
        ("assign y = x < 4294967296;", "different widths"),
        ("assign y = ^{a, 1};", "unsized number"),
        ("assign y = x--x;", "`--` stands"),
        ("assign y = a / rst;", "can be zero"),
        ("assign y = x[4];", "can be 4"),
        ("assign y = x[x];", "can be 15"),
        ("assign y = ^x[0:3];", "runs against"),
        ("assign y = $random;", "system task"),
        ("reg m [0:1]; initial $readmemh(\"m\", m);", "system task"),
        ("initial force y = 0;", "overrides"),
        ("pass p (a, y); defparam p.W = 2;", "overrides"),
        ("pass p (a, y); assign p.y = 0;", "another module"),
        ("assign t = a; assign y = t;", "`t` is not declared"),
        ("wire t; assign y = t;", "nothing drives"),
        ("reg m [0:1]; initial m[0] = 0; assign y = m[a];", "nothing drives"),
        ("assign y = a; assign y = rst;", "second driver"),
        ("reg t; always @(posedge clk) t <= a; always @(posedge clk) t <= 0;", "second driver"),
        ("assign a = 0;", "is an input"),
        ("assign y = a ? rst : y;", "its own assignment"),
        ("pass p (y, y);", "its own assignment"),
        ("reg t, u; always @* begin t = u; u = a; end assign y = t;", "its own assignment"),
        ("reg t; always @(rst) t = a;", "`a` is missing"),
        ("reg t; always @* if (a) t = rst;", "latch"),
        ("reg t; always @* case (x) 0: t = rst; endcase", "latch"),
        ("reg t; always @* t = 1;", "never runs"),
        ("reg t; always @* t <= a;", "use `=`"),
        ("reg t; always @(posedge clk) t = a; assign y = t;", "races"),
        ("reg t; always @(posedge clk) begin t = a; t <= rst; end", "both"),
        ("reg t; always @(negedge clk) t <= a;", "races"),
        ("reg t; wire g = clk & a; always @(posedge g) t <= a;", "races"),
        ("delay d (clk & a, a, y);", "races"),
        ("delay d (clk, clk, y);", "read as data"),
        ("wire t; delay d (clk, a, t); delay e (rst, t, y);", "second clock"),
        ("reg t; always @(posedge clk or posedge rst) t <= a;", "two edges"),
        ("reg t = 1; assign y = t;", "no register"),
        ("reg t = a;", "must be a constant"),
        ("reg t; initial t = a;", "must be a constant"),
        ("reg t = 0; initial t = 1;", "two initial values"),
        ("function f(input p); f = p & a; endfunction", "neither an argument"),
        ("function f(input p); if (p) f = 1; endfunction", "latch"),
        ("pass #(4) p (a + a, y);", "is 4 wide"),
        ("pass p (.y(y));", "not connected"),
        ("SB_LUT4 p (.O(y));", "not in this file"),
        ("genvar i; for (i = 0; i < 1; i = i + 1) begin : g wire a; end", "hides"),
    ] {
        let refusal = check(&module(body)).expect_err(body);
        assert!(refusal.line == 2 && refusal.reason.contains(reason), "{body}: {refusal}");
    }
}

#[test]
fn size_and_depth_overflow_nothing() {
    assert_eq!(check(&module(&format!("assign y = a{};", " ^ a".repeat(100_000)))), Ok(()));
    let nested = |depth| check(&module(&format!("assign y = {}a{};", "(a ^ ".repeat(depth), ")".repeat(depth))));
    assert_eq!(nested(9_990), Ok(()));
    assert!(nested(100_000).unwrap_err().reason.contains("nested"));
    assert!(check("module m; m inner (); endmodule").unwrap_err().reason.contains("nested"));
}

#[test]
fn a_file_cut_anywhere_is_no_panic() {
    let text = module("reg [3:0] t = 4'hf; /* \u{e9} */ always @(posedge clk) t <= {t[2:0], a}; assign y = t[x[1:0]];");
    let accepted = text.char_indices().filter(|&(at, _)| check(&text[..at]).is_ok()).count();
    // The empty file, and the ends of the first two modules, with and without their newlines.
    assert_eq!(accepted, 5);
}
