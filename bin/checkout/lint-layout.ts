import { existsSync, readdirSync, readFileSync } from "node:fs";
import { checkedFolders, layoutProblems } from "./layout.ts";

const files = checkedFolders
  .filter((folder) => existsSync(folder))
  .flatMap((folder) =>
    readdirSync(folder, { recursive: true, encoding: "utf8" }).map((name) => folder + name),
  )
  .map((path) => path.replaceAll("\\", "/"))
  .filter((path) => /\.(tsx?|js)$/.test(path) && !/\/(generated|node_modules)\//.test(path));

const problems = layoutProblems(Object.fromEntries(files.map((file) => [file, readFileSync(file, "utf8")])));
for (const problem of problems) console.error(`${problem}\n`);
if (problems.length > 0) process.exitCode = 1;
