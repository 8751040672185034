// FLAGS:
func.func private @cut
func.func private @whole()
