// FLAGS: --split-input-file
// FLAGS: -split-input-file --keep-comments
// FLAGS:
func.func private @f() // the first

// -----

func.func private @f(i32)
