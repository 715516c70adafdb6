/* What the firmware needs of its microcontroller. simulation.cpp stands in for one. */
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Awaits the accelerometer's next sample, in its own counts. False if there will be no more. */
bool board_read_sensor(int8_t counts[3]);

/* One SPI frame, in which the bytes are exchanged in place. */
void board_spi(void *context, uint8_t *bytes, size_t count);

void board_print(const char *line);

/* What the board runs. It gives 0 when the samples end, and anything else on a fault. */
int firmware_main(void);
