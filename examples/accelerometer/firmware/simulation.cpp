// A board for main.c: the FPGA is pocket.v under Verilator, and the sensor is a recording on the standard input.

#include <cmath>
#include <cstdio>

#include "Vpocket.h"
extern "C" {
#include "board.h"
}

static const double COUNTS_PER_G = 32;
static Vpocket* fpga;

static void run(int cycles) {
    for (int edge = 0; edge < 2 * cycles; edge++) {
        fpga->clk = edge % 2;
        fpga->eval();
    }
}

// Mode 0, at an eighth of the FPGA's clock.
void board_spi(void*, uint8_t* bytes, size_t count) {
    fpga->spi_cs_n = 0;
    for (uint8_t* byte = bytes; byte < bytes + count; byte++) {
        for (int bit = 0; bit < 8; bit++) {
            fpga->spi_mosi = *byte >> 7;
            run(4);
            *byte = *byte << 1 | fpga->spi_miso;
            fpga->spi_sck = 1;
            run(4);
            fpga->spi_sck = 0;
        }
    }
    fpga->spi_cs_n = 1;
    run(4);
}

bool board_read_sensor(int8_t counts[3]) {
    double g[3];
    // The first pattern passes over the header, or over the rest of the row before.
    if (std::scanf("%*[^\n] %*f,%lf,%lf,%lf", &g[0], &g[1], &g[2]) != 3) return false;
    for (int axis = 0; axis < 3; axis++) counts[axis] = std::lround(g[axis] * COUNTS_PER_G);
    return true;
}

void board_print(const char* line) {
    std::puts(line);
}

int main() {
    Vpocket chip;
    fpga = &chip;
    chip.spi_cs_n = chip.rst = 1;
    run(1);
    chip.rst = 0;
    run(4);
    return firmware_main();
}
