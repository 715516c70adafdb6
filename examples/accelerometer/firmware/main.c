/* Passes the accelerometer's counts to the FPGA as they come, and prints each activity that it finds. */
#include "board.h"
#include "pocket.h"

int firmware_main(void) {
    const pocket_bus fpga = {board_spi, NULL};
    pocket_bus_outcome outcome = pocket_bus_start(&fpga, 0);
    int8_t counts[3];
    while ((outcome == pocket_BUS_OK || outcome == pocket_BUS_NO_RESULT) && board_read_sensor(counts)) {
        const pocket_inputs sample = {.ax = counts[0], .ay = counts[1], .az = counts[2]};
        pocket_outputs result;
        /* The circuit keeps the window, so most samples give no result. */
        outcome = pocket_bus_run(&fpga, &sample, &result);
        if (outcome == pocket_BUS_OK) board_print(pocket_class_activity(&result));
    }
    return outcome == pocket_BUS_NO_RESULT ? 0 : (int)outcome;
}
