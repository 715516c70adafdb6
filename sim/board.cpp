// Plays a board's serial pins and its SPI flash.
//
//     simulator FLASH_FILE ADDRESS
//
// Each byte on the standard input is one clock cycle, and yields one on the output. In: bit 0 is the level of RX, and
// bit 1 configures the FPGA afresh first. Out: the level of TX.

#include <cstdint>
#include <cstdlib>
#include <fstream>
#include <iterator>
#include <memory>
#include <vector>

#ifdef _WIN32
#include <fcntl.h>
#include <io.h>
#else
#include <unistd.h>
#endif

#include "Vtop.h"

// In SPI mode 0. It starts in deep power-down, as an FPGA leaves it, and all but the file's bytes are erased.
struct Flash {
    const std::vector<char>* contents;
    uint32_t first;
    bool is_awake = false, was_high = false, miso = true;
    uint32_t command = 0, bits = 0;

    void step(bool select, bool clock, bool mosi) {
        if (select) {
            is_awake |= bits == 8 && command == 0xab;
            command = bits = 0;
            miso = true;
        } else if (clock && !was_high) {
            if (bits++ < 32) command = command << 1 | mosi;
        } else if (!clock && was_high && is_awake && bits >= 32 && command >> 24 == 0x03) {
            const uint32_t at = (command & 0xffffff) + (bits - 32) / 8 - first;
            miso = at >= contents->size() || ((*contents)[at] >> (7 - bits % 8) & 1);
        }
        was_high = clock;
    }
};

int main(int, char** argv) {
#ifdef _WIN32
    _setmode(0, _O_BINARY);
    _setmode(1, _O_BINARY);
#endif
    std::ifstream file(argv[1], std::ios::binary);
    const std::vector<char> contents(std::istreambuf_iterator<char>(file), {});
    const Flash asleep{&contents, static_cast<uint32_t>(std::atol(argv[2]))};
    Flash flash = asleep;
    auto board = std::make_unique<Vtop>();
    unsigned char cycles[4096];
    for (int count; (count = read(0, cycles, sizeof cycles)) > 0;) {
        for (int at = 0; at < count; at++) {
            if (cycles[at] & 2) {
                board.reset();
                board = std::make_unique<Vtop>();
                flash = asleep;
            }
            board->rx = cycles[at] & 1;
            board->flash_miso = flash.miso;
            board->oscillator = 0;
            board->eval();
            board->oscillator = 1;
            board->eval();
            flash.step(board->flash_select, board->flash_clock, board->flash_mosi);
            cycles[at] = board->tx;
        }
        if (write(1, cycles, count) != count) return 1;
    }
}
