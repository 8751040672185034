// FLAGS: check imported.rules #%s
