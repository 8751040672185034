// FLAGS: check wrong.rules --only=divide-to-shift --json --cases=50 #%s
// FLAGS: check wrong.rules #%s
// FLAGS: check untested.rules #%s
// FLAGS: check wrong.rules --only=divide-frist #%s
