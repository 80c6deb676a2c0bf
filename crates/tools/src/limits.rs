/// The most output that one call gives the model, in bytes.
pub const OUTPUT_LIMIT: usize = 32 * 1024;
/// The largest file that can be changed, in bytes.
pub const FILE_LIMIT: u64 = 10 * 1024 * 1024;
