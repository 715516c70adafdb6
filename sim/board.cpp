// Plays a board's serial pins. Each byte on the standard input is one clock cycle, and yields one on the output.
// In: bit 0 is the level of RX, and bit 1 configures the FPGA afresh first. Out: the level of TX.

#include <memory>

#ifdef _WIN32
#include <fcntl.h>
#include <io.h>
#else
#include <unistd.h>
#endif

#include "Vtop.h"

int main() {
#ifdef _WIN32
    _setmode(0, _O_BINARY);
    _setmode(1, _O_BINARY);
#endif
    auto board = std::make_unique<Vtop>();
    unsigned char cycles[4096];
    for (int count; (count = read(0, cycles, sizeof cycles)) > 0;) {
        for (int at = 0; at < count; at++) {
            if (cycles[at] & 2) {
                board.reset();
                board = std::make_unique<Vtop>();
            }
            board->rx = cycles[at] & 1;
            board->oscillator = 0;
            board->eval();
            board->oscillator = 1;
            board->eval();
            cycles[at] = board->tx;
        }
        if (write(1, cycles, count) != count) return 1;
    }
}
