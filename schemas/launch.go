package schemas

// CodeInterrupted ends a launch at a signal or at Ctrl-C.
const CodeInterrupted Code = "INTERRUPTED"
