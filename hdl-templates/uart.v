// Written by rust-hdl from crates/host/uart. Do not edit.

module nngen_receiver(clock,limit,mask,middle,line,valid,value,index,done);
    // Module arguments
    input wire  clock;
    input wire  [19:0] limit;
    input wire  [19:0] mask;
    input wire  [19:0] middle;
    input wire  line;
    output reg  valid;
    output reg  value;
    output reg  [2:0] index;
    output reg  done;
    // Stub signals
    reg  timer_clock;
    reg  [19:0] timer_limit;
    reg  [19:0] timer_mask;
    reg  timer_run;
    wire  [19:0] timer_count;
    wire  timer_tick;
    reg  unsettled_d;
    wire  unsettled_q;
    reg  unsettled_clock;
    reg  low_d;
    wire  low_q;
    reg  low_clock;
    reg  busy_d;
    wire  busy_q;
    reg  busy_clock;
    reg  [3:0] position_d;
    wire  [3:0] position_q;
    reg  position_clock;
    reg  sample_d;
    wire  sample_q;
    reg  sample_clock;
    reg  sampled_d;
    wire  sampled_q;
    reg  sampled_clock;
    reg  stopped_d;
    wire  stopped_q;
    reg  stopped_clock;
    // Sub module instances
    nngen_receiver_timer timer(
        .clock(timer_clock),
        .limit(timer_limit),
        .mask(timer_mask),
        .run(timer_run),
        .count(timer_count),
        .tick(timer_tick)
    );
    nngen_receiver_unsettled unsettled(
        .d(unsettled_d),
        .q(unsettled_q),
        .clock(unsettled_clock)
    );
    nngen_receiver_low low(
        .d(low_d),
        .q(low_q),
        .clock(low_clock)
    );
    nngen_receiver_busy busy(
        .d(busy_d),
        .q(busy_q),
        .clock(busy_clock)
    );
    nngen_receiver_position position(
        .d(position_d),
        .q(position_q),
        .clock(position_clock)
    );
    nngen_receiver_sample sample(
        .d(sample_d),
        .q(sample_q),
        .clock(sample_clock)
    );
    nngen_receiver_sampled sampled(
        .d(sampled_d),
        .q(sampled_q),
        .clock(sampled_clock)
    );
    nngen_receiver_stopped stopped(
        .d(stopped_d),
        .q(stopped_q),
        .clock(stopped_clock)
    );
    // Update code
    always @(*) begin
        unsettled_clock = clock;
        low_clock = clock;
        busy_clock = clock;
        position_clock = clock;
        sample_clock = clock;
        sampled_clock = clock;
        stopped_clock = clock;
        unsettled_d = unsettled_q;
        low_d = low_q;
        busy_d = busy_q;
        position_d = position_q;
        sample_d = sample_q;
        sampled_d = sampled_q;
        stopped_d = stopped_q;
        timer_clock = clock;
        timer_limit = limit;
        timer_mask = mask;
        timer_run = busy_q;
        unsettled_d = ~line;
        low_d = unsettled_q;
        sampled_d = 1'b0;
        stopped_d = 1'b0;
        if (~busy_q) begin
            busy_d = low_q;
            position_d = 32'he;
        end
        else if (timer_count == middle) begin
            position_d = position_q + 32'h1;
            sample_d = ~low_q;
            if (position_q == 32'he) begin
                busy_d = low_q;
            end
            else if (position_q == 32'h7) begin
                busy_d = 1'b0;
                stopped_d = 1'b1;
            end
            else begin
                sampled_d = 1'b1;
            end
        end
        valid = sampled_q;
        value = sample_q;
        index = position_q[(32'h0)+:(3)];
        done = stopped_q;
    end
endmodule // top
module nngen_receiver_busy(d,q,clock);
    // Module arguments
    input wire  d;
    output reg  q;
    input wire  clock;
    // Update code (custom)
    initial begin
       q = 1'h0;
    end
    always @(posedge clock) begin
       q <= d;
    end
endmodule // nngen_receiver_busy
module nngen_receiver_low(d,q,clock);
    // Module arguments
    input wire  d;
    output reg  q;
    input wire  clock;
    // Update code (custom)
    initial begin
       q = 1'h0;
    end
    always @(posedge clock) begin
       q <= d;
    end
endmodule // nngen_receiver_low
module nngen_receiver_position(d,q,clock);
    // Module arguments
    input wire  [3:0] d;
    output reg  [3:0] q;
    input wire  clock;
    // Update code (custom)
    initial begin
       q = 4'h0;
    end
    always @(posedge clock) begin
       q <= d;
    end
endmodule // nngen_receiver_position
module nngen_receiver_sample(d,q,clock);
    // Module arguments
    input wire  d;
    output reg  q;
    input wire  clock;
    // Update code (custom)
    initial begin
       q = 1'h0;
    end
    always @(posedge clock) begin
       q <= d;
    end
endmodule // nngen_receiver_sample
module nngen_receiver_sampled(d,q,clock);
    // Module arguments
    input wire  d;
    output reg  q;
    input wire  clock;
    // Update code (custom)
    initial begin
       q = 1'h0;
    end
    always @(posedge clock) begin
       q <= d;
    end
endmodule // nngen_receiver_sampled
module nngen_receiver_stopped(d,q,clock);
    // Module arguments
    input wire  d;
    output reg  q;
    input wire  clock;
    // Update code (custom)
    initial begin
       q = 1'h0;
    end
    always @(posedge clock) begin
       q <= d;
    end
endmodule // nngen_receiver_stopped
module nngen_receiver_timer(clock,limit,mask,run,count,tick);
    // Module arguments
    input wire  clock;
    input wire  [19:0] limit;
    input wire  [19:0] mask;
    input wire  run;
    output reg  [19:0] count;
    output reg  tick;
    // Stub signals
    reg  [19:0] cycles_d;
    wire  [19:0] cycles_q;
    reg  cycles_clock;
    reg  last_d;
    wire  last_q;
    reg  last_clock;
    // Sub module instances
    nngen_receiver_timer_cycles cycles(
        .d(cycles_d),
        .q(cycles_q),
        .clock(cycles_clock)
    );
    nngen_receiver_timer_last last(
        .d(last_d),
        .q(last_q),
        .clock(last_clock)
    );
    // Update code
    always @(*) begin
        cycles_clock = clock;
        last_clock = clock;
        cycles_d = cycles_q;
        last_d = last_q;
        cycles_d = (cycles_q + 32'h1) & mask;
        last_d = cycles_q == limit;
        if (last_q | ~run) begin
            cycles_d = 32'h0;
        end
        count = cycles_q;
        tick = last_q;
    end
endmodule // nngen_receiver_timer
module nngen_receiver_timer_cycles(d,q,clock);
    // Module arguments
    input wire  [19:0] d;
    output reg  [19:0] q;
    input wire  clock;
    // Update code (custom)
    initial begin
       q = 20'h0;
    end
    always @(posedge clock) begin
       q <= d;
    end
endmodule // nngen_receiver_timer_cycles
module nngen_receiver_timer_last(d,q,clock);
    // Module arguments
    input wire  d;
    output reg  q;
    input wire  clock;
    // Update code (custom)
    initial begin
       q = 1'h0;
    end
    always @(posedge clock) begin
       q <= d;
    end
endmodule // nngen_receiver_timer_last
module nngen_receiver_unsettled(d,q,clock);
    // Module arguments
    input wire  d;
    output reg  q;
    input wire  clock;
    // Update code (custom)
    initial begin
       q = 1'h0;
    end
    always @(posedge clock) begin
       q <= d;
    end
endmodule // nngen_receiver_unsettled

module nngen_transmitter(clock,limit,mask,line,more,value,index,taken,done);
    // Module arguments
    input wire  clock;
    input wire  [19:0] limit;
    input wire  [19:0] mask;
    output reg  line;
    input wire  more;
    input wire  value;
    output reg  [2:0] index;
    output reg  taken;
    output reg  done;
    // Stub signals
    reg  timer_clock;
    reg  [19:0] timer_limit;
    reg  [19:0] timer_mask;
    reg  timer_run;
    wire  [19:0] timer_count;
    wire  timer_tick;
    reg  low_d;
    wire  low_q;
    reg  low_clock;
    reg  busy_d;
    wire  busy_q;
    reg  busy_clock;
    reg  [3:0] position_d;
    wire  [3:0] position_q;
    reg  position_clock;
    reg  read_d;
    wire  read_q;
    reg  read_clock;
    reg  stopped_d;
    wire  stopped_q;
    reg  stopped_clock;
    // Sub module instances
    nngen_transmitter_timer timer(
        .clock(timer_clock),
        .limit(timer_limit),
        .mask(timer_mask),
        .run(timer_run),
        .count(timer_count),
        .tick(timer_tick)
    );
    nngen_transmitter_low low(
        .d(low_d),
        .q(low_q),
        .clock(low_clock)
    );
    nngen_transmitter_busy busy(
        .d(busy_d),
        .q(busy_q),
        .clock(busy_clock)
    );
    nngen_transmitter_position position(
        .d(position_d),
        .q(position_q),
        .clock(position_clock)
    );
    nngen_transmitter_read read(
        .d(read_d),
        .q(read_q),
        .clock(read_clock)
    );
    nngen_transmitter_stopped stopped(
        .d(stopped_d),
        .q(stopped_q),
        .clock(stopped_clock)
    );
    // Update code
    always @(*) begin
        low_clock = clock;
        busy_clock = clock;
        position_clock = clock;
        read_clock = clock;
        stopped_clock = clock;
        low_d = low_q;
        busy_d = busy_q;
        position_d = position_q;
        read_d = read_q;
        stopped_d = stopped_q;
        timer_clock = clock;
        timer_limit = limit;
        timer_mask = mask;
        timer_run = 1'b1;
        read_d = 1'b0;
        stopped_d = 1'b0;
        if (timer_tick) begin
            position_d = position_q + 32'h1;
            if (~busy_q) begin
                position_d = 32'h0;
                busy_d = more;
                low_d = more;
            end
            else if (position_q[32'h3]) begin
                busy_d = 1'b0;
                low_d = 1'b0;
                stopped_d = 1'b1;
            end
            else begin
                low_d = ~value;
                read_d = 1'b1;
            end
        end
        line = ~low_q;
        index = position_q[(32'h0)+:(3)];
        taken = read_q;
        done = stopped_q;
    end
endmodule // top
module nngen_transmitter_busy(d,q,clock);
    // Module arguments
    input wire  d;
    output reg  q;
    input wire  clock;
    // Update code (custom)
    initial begin
       q = 1'h0;
    end
    always @(posedge clock) begin
       q <= d;
    end
endmodule // nngen_transmitter_busy
module nngen_transmitter_low(d,q,clock);
    // Module arguments
    input wire  d;
    output reg  q;
    input wire  clock;
    // Update code (custom)
    initial begin
       q = 1'h0;
    end
    always @(posedge clock) begin
       q <= d;
    end
endmodule // nngen_transmitter_low
module nngen_transmitter_position(d,q,clock);
    // Module arguments
    input wire  [3:0] d;
    output reg  [3:0] q;
    input wire  clock;
    // Update code (custom)
    initial begin
       q = 4'h0;
    end
    always @(posedge clock) begin
       q <= d;
    end
endmodule // nngen_transmitter_position
module nngen_transmitter_read(d,q,clock);
    // Module arguments
    input wire  d;
    output reg  q;
    input wire  clock;
    // Update code (custom)
    initial begin
       q = 1'h0;
    end
    always @(posedge clock) begin
       q <= d;
    end
endmodule // nngen_transmitter_read
module nngen_transmitter_stopped(d,q,clock);
    // Module arguments
    input wire  d;
    output reg  q;
    input wire  clock;
    // Update code (custom)
    initial begin
       q = 1'h0;
    end
    always @(posedge clock) begin
       q <= d;
    end
endmodule // nngen_transmitter_stopped
module nngen_transmitter_timer(clock,limit,mask,run,count,tick);
    // Module arguments
    input wire  clock;
    input wire  [19:0] limit;
    input wire  [19:0] mask;
    input wire  run;
    output reg  [19:0] count;
    output reg  tick;
    // Stub signals
    reg  [19:0] cycles_d;
    wire  [19:0] cycles_q;
    reg  cycles_clock;
    reg  last_d;
    wire  last_q;
    reg  last_clock;
    // Sub module instances
    nngen_transmitter_timer_cycles cycles(
        .d(cycles_d),
        .q(cycles_q),
        .clock(cycles_clock)
    );
    nngen_transmitter_timer_last last(
        .d(last_d),
        .q(last_q),
        .clock(last_clock)
    );
    // Update code
    always @(*) begin
        cycles_clock = clock;
        last_clock = clock;
        cycles_d = cycles_q;
        last_d = last_q;
        cycles_d = (cycles_q + 32'h1) & mask;
        last_d = cycles_q == limit;
        if (last_q | ~run) begin
            cycles_d = 32'h0;
        end
        count = cycles_q;
        tick = last_q;
    end
endmodule // nngen_transmitter_timer
module nngen_transmitter_timer_cycles(d,q,clock);
    // Module arguments
    input wire  [19:0] d;
    output reg  [19:0] q;
    input wire  clock;
    // Update code (custom)
    initial begin
       q = 20'h0;
    end
    always @(posedge clock) begin
       q <= d;
    end
endmodule // nngen_transmitter_timer_cycles
module nngen_transmitter_timer_last(d,q,clock);
    // Module arguments
    input wire  d;
    output reg  q;
    input wire  clock;
    // Update code (custom)
    initial begin
       q = 1'h0;
    end
    always @(posedge clock) begin
       q <= d;
    end
endmodule // nngen_transmitter_timer_last
