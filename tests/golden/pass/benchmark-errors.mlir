// FLAGS: --iree-flow-export-benchmark-funcs=dynamic-size=4294967296 --split-input-file
util.func public @unused(%view: !hal.buffer_view) { util.return }
// -----
util.func public @fence(%fence: !hal.fence) { util.return }
// -----
util.func public @huge(%x: tensor<?x?xf32>) { util.return }
