import { tarball } from "../support/index.mjs";
import { pi } from "./support/hosts.mjs";
import { testLongSession } from "./support/scenarios.mjs";

testLongSession(pi, { source: () => `npm:secateur@file:${tarball()}`, commits: true });
