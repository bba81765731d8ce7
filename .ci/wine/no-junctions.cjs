// Wine has no junctions. The official dsh makes some at every start, though only a boot needs them.
const fs = require("node:fs");

fs.symlinkSync = () => {};
require("node:module").syncBuiltinESMExports();
