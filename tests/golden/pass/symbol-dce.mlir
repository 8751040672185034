// FLAGS: --symbol-dce
// FLAGS: --symbol-dce=drop-pinned
module attributes {stream.affinity.default = #hal.device.affinity<@device>} {
  util.global private @device : !hal.device
  util.global private @live = dense_resource<kept> : tensor<1xi32>
  util.global private @dead = dense_resource<dropped> : tensor<1xi32>
  util.global private @pinned <inlining_policy = #util.inline.never> = 1 : i32
  flow.func private @unknown_but_used()
  util.func private @cycle() {
    util.call @cycle() : () -> ()
    %0 = util.global.load @dead : tensor<1xi32>
    util.return
  }
  util.func public @main() {
    %0 = util.global.load @live : tensor<1xi32>
    flow.call @unknown_but_used() : () -> ()
    util.return
  }
}
{-#
  dialect_resources: {
    builtin: {
      dropped: "0x0400000001000000",
      kept: "0x0400000002000000"
    }
  }
#-}
