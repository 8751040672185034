// FLAGS: --rules=missing.rules
// FLAGS: --rules=count.rules
// FLAGS: --rules=kind.rules
// FLAGS: --rules=entry.rules
// FLAGS: --rules=library.rules

// A declaration cannot take another name.
func.func @acme.cosine(%x: f32) -> f32 {
  %y = math.cos %x : f32
  return %y : f32
}
