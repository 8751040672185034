// FLAGS: --iree-abi-wrap-entry-points --split-input-file
util.func public @range(%out: !hal.buffer {iree.abi.output = -1 : index}) { util.return }
// -----
util.func public @type(%out: i32 {iree.abi.output = 0 : index}) -> i32 { util.return %out : i32 }
// -----
util.func public @scalar(%n: i32, %out: !hal.buffer {iree.abi.output = 0 : index}) -> i32 { util.return %n : i32 }
// -----
util.func public @twice(%a: !hal.buffer {iree.abi.transients}, %b: !hal.buffer {iree.abi.transients}) { util.return }
// -----
util.func public @encoding(%x: tensor<?xf32> {iree.abi.encoding = tensor<4xf32>}) { util.return }
// -----
util.func public @future() with_new_syntax { util.return }
// -----
#target = @f
util.func public @f() { util.return }
acme.register #target
// -----
util.func public @unranked(%x: tensor<*xf32>) { util.return }
