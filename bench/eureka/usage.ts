// Loaded into a measured process with --import. It answers each message with what the process has used.
process.on('message', () => process.send?.(process.resourceUsage()));
process.on('disconnect', () => process.exit());
