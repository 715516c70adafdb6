// Plays cycles from the standard input into the testbench, and stops at the first that differs from what is expected.
//
//     simulator IN_BYTES OUT_BYTES [WAVEFORM FIRST_CYCLE]
//
// A cycle is a byte of flags, the bytes of in_data, and those of out_data if a result is due. The last line printed is
// "agreed CYCLES" or "differs CYCLE IN_READY OUT_VALID BYTE...".

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <vector>

#include "Vtop.h"
#if VM_TRACE
#include "verilated_vcd_c.h"
#endif

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "ports are copied as bytes");

enum Flag { RST = 1, IN_VALID = 2, OUT_READY = 4, IN_READY = 8, OUT_VALID = 16 };

int main(int, char** argv) {
    const size_t in_bytes = std::atol(argv[1]);
    const size_t out_bytes = std::atol(argv[2]);
    VerilatedContext context;
    // Registers start at random values, so that a missing reset shows.
    context.randReset(2);
    context.randSeed(1);
    context.traceEverOn(VM_TRACE);
    Vtop top{&context};
    unsigned long long cycle = 0;

#if VM_TRACE
    const unsigned long long first_traced = std::atoll(argv[4]);
    VerilatedVcdC waveform;
    top.trace(&waveform, 99);
    waveform.open(argv[3]);
#endif
    const auto settle = [&](int clk) {
        top.clk = clk;
        top.eval();
#if VM_TRACE
        if (cycle >= first_traced) waveform.dump(static_cast<uint64_t>(10 * cycle + 5 * clk));
#endif
    };

    const auto* outputs = reinterpret_cast<const unsigned char*>(&top.out_data);
    std::vector<unsigned char> expected(out_bytes);
    for (int flags; (flags = std::getchar()) != EOF; cycle++) {
        const bool due = flags & OUT_VALID;
        if (std::fread(&top.in_data, 1, in_bytes, stdin) != in_bytes) return 1;
        if (due && std::fread(expected.data(), 1, out_bytes, stdin) != out_bytes) return 1;
        top.rst = bool(flags & RST);
        top.in_valid = bool(flags & IN_VALID);
        top.out_ready = bool(flags & OUT_READY);
        settle(0);
        const bool agrees = top.in_ready == bool(flags & IN_READY) && top.out_valid == due
                            && (!due || std::memcmp(outputs, expected.data(), out_bytes) == 0);
        if (!top.rst && !agrees) {
            std::printf("\ndiffers %llu %d %d", cycle, top.in_ready, top.out_valid);
            for (size_t at = 0; at < out_bytes; at++) std::printf(" %d", outputs[at]);
            settle(1);
            return 0;
        }
        settle(1);
    }
    std::printf("\nagreed %llu", cycle);
}
