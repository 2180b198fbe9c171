package schemas

// Path is a file name that a door makes absolute before it is sent.
type Path string
