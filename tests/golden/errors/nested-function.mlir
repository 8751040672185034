// FLAGS:
acme.outer {
  func.func @inner() { ] }
}
