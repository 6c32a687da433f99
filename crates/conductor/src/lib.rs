//!

pub mod init;
