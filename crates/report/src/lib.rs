//! A spec and its circuits as one HTML page.
