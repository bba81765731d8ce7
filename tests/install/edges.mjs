// Prints how many dependency edges a node_modules has, and those that Node resolves out of range.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";

const [modules, semverFolder, peers] = process.argv.slice(2);
const semver = createRequire(import.meta.url)(semverFolder);
const read = (folder) => JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
const report = { packages: 0, edges: 0, wrong: [] };

function* packagesIn(parent) {
  for (const name of existsSync(parent) ? readdirSync(parent) : []) {
    const folder = join(parent, name);
    if (name.startsWith("@")) yield* packagesIn(folder);
    else if (!name.startsWith(".")) yield* [folder, ...packagesIn(join(folder, "node_modules"))];
  }
}

for (const folder of packagesIn(modules)) {
  const manifest = read(folder);
  const { resolve } = createRequire(join(folder, "package.json"));
  const wanted = { ...(peers && manifest.peerDependencies), ...manifest.dependencies, ...manifest.optionalDependencies };
  report.packages++;
  for (const [name, spec] of Object.entries(wanted)) {
    // With a file's name, a package that is named like a built-in module is searched for too.
    const places = resolve.paths(`${name}/package.json`).map((place) => join(place, name));
    const found = places.find((place) => existsSync(join(place, "package.json")));
    if (!found && (manifest.optionalDependencies?.[name] || manifest.peerDependenciesMeta?.[name]?.optional)) continue;
    report.edges++;
    const version = found && read(found).version;
    if (!semver.satisfies(version, spec.replace(/^npm:.+@/, ""))) {
      report.wrong.push(`${manifest.name} needs ${name} ${spec} and finds ${version}`);
    }
  }
}
console.log(JSON.stringify(report));
