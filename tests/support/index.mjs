export { chromium, launchChromium } from "./chromium.mjs";
export { firefox, launchFirefox } from "./firefox.mjs";
export { runOffline } from "./offline.mjs";
export { exec, installFixture, installTarball, node22, root, tarball, temporaryFolder } from "./projects.mjs";
export { filesIn, newSandbox } from "./sandbox.mjs";
export { serveFolder } from "./server.mjs";
