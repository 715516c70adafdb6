// Plays a board's serial pins. Each byte on the standard input is one clock cycle, and yields one on the output.
// In: bit 0 is the level of RX, and bit 1 configures the FPGA afresh first. Out: the level of TX.

#include <memory>
#include <unistd.h>

#include "Vtop.h"

int main() {
    auto board = std::make_unique<Vtop>();
    unsigned char cycles[4096];
    for (ssize_t count; (count = read(STDIN_FILENO, cycles, sizeof cycles)) > 0;) {
        for (ssize_t at = 0; at < count; at++) {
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
        if (write(STDOUT_FILENO, cycles, count) != count) return 1;
    }
}
