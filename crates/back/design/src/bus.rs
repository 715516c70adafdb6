//! The buses that a core can sit behind.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Bus {
    /// An SPI peripheral for modes 0 and 3.
    Spi,
    /// Wishbone B4, classic cycles.
    Wishbone,
    /// AXI4-Lite.
    AxiLite,
}

/// A port of a bus.
#[derive(Clone, Copy, Debug)]
pub struct BusPort {
    pub name: &'static str,
    pub bits: usize,
    pub is_input: bool,
}

impl Bus {
    /// The address bits of the memory-mapped buses: a page of 4 kB.
    pub const ADDRESS_BITS: usize = 12;
    /// Marks the command byte of an SPI frame that writes. The bits below it are the address.
    pub const SPI_WRITE: usize = 0x80;
    /// The fewest cycles of the core's clock for a bit that is read.
    pub const SPI_CYCLES_A_BIT: u64 = 8;

    /// What one access carries.
    pub fn word_bits(self) -> usize {
        match self {
            Bus::Spi => 8,
            Bus::Wishbone | Bus::AxiLite => 32,
        }
    }

    /// All but `clk` and `rst`, in order.
    pub fn ports(self) -> Vec<BusPort> {
        let input = |name, bits| BusPort { name, bits, is_input: true };
        let output = |name, bits| BusPort { name, bits, is_input: false };
        let mut ports = match self {
            Bus::Spi => vec![input("spi_cs_n", 1), input("spi_sck", 1), input("spi_mosi", 1), output("spi_miso", 1)],
            Bus::Wishbone => vec![
                input("wb_cyc_i", 1),
                input("wb_stb_i", 1),
                input("wb_we_i", 1),
                input("wb_adr_i", Self::ADDRESS_BITS),
                input("wb_sel_i", 4),
                input("wb_dat_i", 32),
                output("wb_dat_o", 32),
                output("wb_ack_o", 1),
                output("wb_err_o", 1),
            ],
            Bus::AxiLite => vec![
                input("s_axi_awvalid", 1),
                output("s_axi_awready", 1),
                input("s_axi_awaddr", Self::ADDRESS_BITS),
                input("s_axi_wvalid", 1),
                output("s_axi_wready", 1),
                input("s_axi_wdata", 32),
                input("s_axi_wstrb", 4),
                output("s_axi_bvalid", 1),
                input("s_axi_bready", 1),
                output("s_axi_bresp", 2),
                input("s_axi_arvalid", 1),
                output("s_axi_arready", 1),
                input("s_axi_araddr", Self::ADDRESS_BITS),
                output("s_axi_rvalid", 1),
                input("s_axi_rready", 1),
                output("s_axi_rdata", 32),
                output("s_axi_rresp", 2),
            ],
        };
        ports.push(output("irq", 1));
        ports
    }
}

impl std::fmt::Display for Bus {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.pad(match self {
            Bus::Spi => "SPI",
            Bus::Wishbone => "Wishbone",
            Bus::AxiLite => "AXI4-Lite",
        })
    }
}
