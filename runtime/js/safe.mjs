// A safe boot goes without the home's patch, which the host applies to every profile.
import fs from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import { join } from "node:path";
import { checkCalls } from "./guard/interference.mjs";

/** @param {string} home */
export function hideHomePatch(home) {
  const patch = join(home, "cordis.patch.yml");
  checkCalls(fs, "readFile", (file) =>
    file === patch ? Object.assign(new Error("ENOENT"), { code: "ENOENT" }) : undefined,
  );
  syncBuiltinESMExports();
}
