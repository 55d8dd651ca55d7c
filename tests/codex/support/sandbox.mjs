import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { installTarball } from "../../support/index.mjs";
import { newSandbox } from "../../support/sandbox.mjs";

export const KEY = "sk-fake-key";
const secateur = join(await installTarball(), "node_modules/.bin/secateur");
const realCodex = fileURLToPath(new URL("../host/node_modules/.bin/codex", import.meta.url));

/** Turns off all that would make Codex call home. */
const QUIET = `check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
features.plugins = false
features.apps = false
`;

/** A fresh home with this `config.toml`. `exec` runs `secateur codex OURS… exec ARGS…`. */
export function codexSandbox(config, { env, codex = realCodex } = {}) {
	const box = newSandbox({ programs: { codex, secateur }, env: { CODEX_API_KEY: KEY, ...env } });
	const codexHome = join(box.home, ".codex");
	mkdirSync(codexHome);
	const write = (name, text) => writeFileSync(join(codexHome, name), text);
	write("config.toml", QUIET + config);
	const execArgs = (args) => ["exec", "--skip-git-repo-check", ...args];
	return {
		...box,
		codexHome,
		write,
		/** Gives the fake token. */
		logInToChatGpt(account) {
			const auth = { chatgpt_plan_type: "plus", chatgpt_account_id: account };
			const claims = JSON.stringify({ exp: 4e9, "https://api.openai.com/auth": auth });
			const token = `e30.${Buffer.from(claims).toString("base64url")}.fake`;
			const tokens = { id_token: token, access_token: token, refresh_token: "fake", account_id: account };
			write("auth.json", JSON.stringify({ auth_mode: "chatgpt", tokens, last_refresh: new Date() }));
			return token;
		},
		/** Puts a shell script in the place of `codex`. In it `real` is the real one. Its calls go in the file `calls`. */
		wrap(script) {
			const path = join(box.bin, "codex");
			rmSync(path);
			writeFileSync(path, `#!/bin/sh\nreal='${realCodex}'\necho "$*" >> calls\n${script}\n`, { mode: 0o755 });
		},
		exec: (args, ours = [], options) => box.run("secateur", ["codex", ...ours, ...execArgs(args)], options),
		execAlone: (args) => box.run("codex", execArgs(args)),
	};
}

/** The settings that send all that Codex asks of OpenAI to this stand-in. */
export const configFor = ({ url, origin }) =>
	`openai_base_url = "${url}"\nchatgpt_base_url = "${origin}/backend-api/"\n`;
