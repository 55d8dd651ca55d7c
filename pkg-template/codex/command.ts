// `secateur codex`: runs Codex behind a proxy that prunes its requests and serves recall.

import { randomBytes } from "node:crypto";
import { closingLine, expectHost, type HostProgram, launchFlags, runHost } from "../cli/launcher/index.ts";
import { complain, reasonOf, UsageError } from "../cli/terminal.ts";
import { type CodexArguments, flagsFor, readArguments, withFlags } from "./arguments.ts";
import { compactionLimitIn } from "./compaction.ts";
import { variablesIn } from "./dotenv.ts";
import { restoringForCommands } from "./environment.ts";
import { bypassFor, Network, proxyFor } from "./network.ts";
import { BORROWED_CARRIER, OWN_CARRIER, type Provider, providersIn, webUrl } from "./provider.ts";
import { LOOPBACK, startProxy } from "./proxy.ts";
import { recallOverridesFor } from "./recall-server.ts";
import { Session } from "./session.ts";
import { askForSettings, readSettings, type Settings } from "./settings.ts";
import { pathFor } from "./upstream.ts";
import { Workspaces } from "./workspaces.ts";

const CODEX: HostProgram = {
	title: "Codex",
	command: "codex",
	leastVersion: "0.177.0",
	install: "npm install --global @openai/codex@latest",
};

const PASSED_BY =
	"no request came to secateur, so nothing was pruned. If the model answered, the requests went past it, straight to " +
	"a provider that a wrapper script, an administrator or a resumed thread chose";

interface Launch {
	hostArgs: string[];
	codexArgs: CodexArguments;
	shadow: boolean;
	chosen: URL | undefined;
	settings: Settings;
	providers: Provider[];
}

export async function codexCommand(args: string[]): Promise<number> {
	const { preset, shadow, extra, hostArgs } = launchFlags(args, ["upstream"]);
	const chosen = chosenUpstream(extra.upstream);
	await expectHost(CODEX);
	const codexArgs = readArguments(hostArgs);
	if (!codexArgs.runsThread) return runHost(CODEX, hostArgs);

	const found = await findProviders(codexArgs, chosen).catch((cause): undefined => {
		// Without the proxy, requests would go to another server than the one that the user named.
		if (chosen) throw new Error(`Codex cannot be sent to --upstream: ${reasonOf(cause)}`, { cause });
		complain(`Codex runs unpruned: ${reasonOf(cause)}`);
	});
	// Codex's terminal UI has the screen while it runs, so there warnings wait.
	const warnings: string[] = [];
	const warn = codexArgs.isHeadless ? complain : (warning: string) => warnings.push(warning);
	const config = found?.settings.config ?? {};
	const contextWindow = config.model_context_window as number | undefined;
	const options = { preset, model: contextWindow ? { contextWindow } : undefined };
	const session = new Session(options, compactionLimitIn(config), shadow, (what, error) =>
		warn(`${what}: ${reasonOf(error)}`),
	);
	const code = await (found
		? runBehindProxy({ ...found, hostArgs, codexArgs, shadow, chosen }, session)
		: runHost(CODEX, hostArgs));
	for (const warning of warnings) complain(warning);
	// A Codex that failed has said why, and may have sent nothing at all.
	const mayHavePassedBy = found && !session.wasAsked && code === 0;
	complain(mayHavePassedBy ? PASSED_BY : closingLine(await session.saved(), shadow));
	return code;
}

function chosenUpstream(text: string | undefined): URL | undefined {
	try {
		return text === undefined ? undefined : webUrl(text, "--upstream");
	} catch (error) {
		throw new UsageError(reasonOf(error));
	}
}

/** Throws, with the reason, where the proxy cannot stand before the provider. */
async function findProviders(args: CodexArguments, chosen?: URL): Promise<Pick<Launch, "settings" | "providers">> {
	if (args.bypassFlag) throw new Error(`with --${args.bypassFlag} its requests do not pass through secateur`);
	const settings = chosen ? readSettings(args) : await askForSettings(args);
	const given = { ...process.env, ...bypassFor(LOOPBACK, { ...process.env, ...settings.dotenv }) };
	const env = { ...given, ...variablesIn(settings.dotenvText, given) };
	// During an outage Codex is sent to our port by https too.
	const goesByProxy = ["http", "https"].some((scheme) => proxyFor(new URL(`${scheme}://${LOOPBACK}`), env));
	if (goesByProxy) throw new Error(`NO_PROXY in its .env lacks ${LOOPBACK}`);
	return { settings, providers: providersIn(settings) };
}

async function runBehindProxy({ hostArgs, codexArgs, shadow, chosen, settings, providers }: Launch, session: Session) {
	const env = { ...process.env, ...settings.dotenv };
	const accountsUrl = settings.config.chatgpt_base_url as string | undefined;
	const workspaces = new Workspaces(accountsUrl);
	const workspaceOf = (account: string) => workspaces.of(account);
	const routes = providers.map(({ baseUrl: configured, isBuiltIn, overridesFor }, index) => ({
		path: `/${index}${pathFor(chosen ?? configured, settings.hasChatGptLogin)}`,
		upstream: { chosen, configured, isBuiltIn, accountsUrl, workspaceOf },
		overridesFor,
	}));
	const secret = randomBytes(32).toString("hex");
	const network = new Network(env, (what, error) => session.listeners.log(what, error));
	const proxy = await startProxy(
		{ session, network, secret, ownProject: env[BORROWED_CARRIER.variable]?.trim() || undefined },
		new Map(routes.map(({ path, upstream }) => [path, upstream])),
	);
	const carriers = [OWN_CARRIER, ...providers.map(({ carrier }) => carrier)];
	const secrets = Object.fromEntries(carriers.map(({ variable }) => [variable, secret]));
	const changedEnv = { ...secrets, ...bypassFor(LOOPBACK, env) };
	const flags = [
		...routes.map(({ path, overridesFor }) => overridesFor(proxy.origin + path)),
		restoringForCommands(settings, Object.keys(changedEnv), env),
		// Packing a whole history for the way to us would only take time.
		shadow ? {} : { ...recallOverridesFor(proxy.recallUrl), "features.enable_request_compression": false },
	].flatMap(flagsFor);
	try {
		return await runHost(CODEX, withFlags(hostArgs, [...flags, ...codexArgs.standaloneFlags]), changedEnv);
	} finally {
		proxy.close();
		await workspaces.close();
	}
}
