// Plays steps from the standard input into the testbench, and stops at the first cycle that is not as expected.
//
//     simulator [WAVEFORM FIRST_CYCLE]
//
// Numbers have 32 bits. The input starts with the way to power up (0 for zeros, 1 for ones, 2 for random), the bytes
// driven and observed, the number of probes, and the bytes of each. A step is a number of cycles, and the bytes that are
// driven, expected and compared. Each beat of a probe goes to the file `beats`. The last line printed is
// "agreed CYCLES" or "differs CYCLE BYTE...".

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <vector>

#ifdef _WIN32
#include <fcntl.h>
#include <io.h>
#endif

#include "Vtop.h"
#if VM_TRACE
#include "verilated_vcd_c.h"
#endif

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "ports are copied as bytes");

static bool take(void* bytes, size_t count) { return std::fread(bytes, 1, count, stdin) == count; }

int main(int, char** argv) {
#ifdef _WIN32
    _setmode(0, _O_BINARY);
#endif
    struct { uint32_t power_up, driven, observed, probes; } sizes;
    if (!take(&sizes, sizeof sizes)) return 1;
    std::vector<uint32_t> probe_bytes(sizes.probes);
    std::FILE* beats = std::fopen("beats", "wb");
    if (!beats || !take(probe_bytes.data(), 4 * sizes.probes)) return 1;

    VerilatedContext context;
    context.randReset(sizes.power_up);
    context.randSeed(1);
    context.traceEverOn(VM_TRACE);
    Vtop top{&context};
    unsigned long long cycle = 0;

#if VM_TRACE
    const unsigned long long first_traced = std::atoll(argv[2]);
    VerilatedVcdC waveform;
    top.trace(&waveform, 99);
    waveform.open(argv[1]);
#endif
    const auto settle = [&](int clk) {
        top.clk = clk;
        top.eval();
#if VM_TRACE
        if (cycle >= first_traced) waveform.dump(static_cast<uint64_t>(10 * cycle + 5 * clk));
#endif
    };

    const auto* observed = reinterpret_cast<const unsigned char*>(&top.observed);
    const auto* probed = reinterpret_cast<const unsigned char*>(&top.probed);
    std::vector<unsigned char> expected(sizes.observed), mask(sizes.observed);
    for (uint32_t held; take(&held, sizeof held);) {
        if (!take(&top.driven, sizes.driven)) return 1;
        if (!take(expected.data(), sizes.observed) || !take(mask.data(), sizes.observed)) return 1;
        for (; held > 0; held--, cycle++) {
            settle(0);
            const unsigned char* data = probed + sizes.probes;
            for (uint32_t probe = 0; probe < sizes.probes; data += probe_bytes[probe++]) {
                if (!(probed[probe] & 1)) continue;
                std::fwrite(&cycle, 8, 1, beats);
                std::fwrite(&probe, 4, 1, beats);
                std::fwrite(data, 1, probe_bytes[probe], beats);
            }
            unsigned char wrong = 0;
            for (size_t at = 0; at < sizes.observed; at++) wrong |= (observed[at] ^ expected[at]) & mask[at];
            if (wrong) {
                std::printf("\ndiffers %llu", cycle);
                for (size_t at = 0; at < sizes.observed; at++) std::printf(" %d", observed[at]);
                settle(1);
                return std::ferror(beats) || std::fclose(beats);
            }
            settle(1);
        }
    }
    std::printf("\nagreed %llu", cycle);
    return std::ferror(beats) || std::fclose(beats);
}
