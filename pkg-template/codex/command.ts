// `secateur codex`: runs Codex behind a proxy that prunes its requests and serves recall.

import { closingLine, expectHost, type HostProgram, launchFlags, runHost } from "../cli/launcher/index.ts";
import { complain, reasonOf, UsageError } from "../cli/terminal.ts";
import { type CodexArguments, flagsFor, readArguments, withFlags } from "./arguments.ts";
import { bypassFor, Network, proxyFor } from "./network.ts";
import { hidingFromCommands, OWN_CARRIER, type Provider, providerIn, webUrl } from "./provider.ts";
import { LOOPBACK, startProxy } from "./proxy.ts";
import { recallOverridesFor } from "./recall-server.ts";
import { Session } from "./session.ts";
import { readSettings, type Settings } from "./settings.ts";
import { pathFor } from "./upstream.ts";
import { workspaceFinder } from "./workspaces.ts";

const CODEX: HostProgram = {
	title: "Codex",
	command: "codex",
	leastVersion: "0.177.0",
	install: "npm install --global @openai/codex@latest",
};

interface Launch {
	hostArgs: string[];
	codexArgs: CodexArguments;
	shadow: boolean;
	chosen: URL | undefined;
	settings: Settings;
	provider: Provider;
}

export async function codexCommand(args: string[]): Promise<number> {
	const { preset, shadow, extra, hostArgs } = launchFlags(args, ["upstream"]);
	const chosen = chosenUpstream(extra.upstream);
	await expectHost(CODEX);
	const codexArgs = readArguments(hostArgs);
	if (!codexArgs.runsThread) return runHost(CODEX, hostArgs);

	const found = await findProvider(codexArgs).catch((cause): undefined => {
		// Without the proxy, requests would go to another server than the one that the user named.
		if (chosen) throw new Error(`Codex cannot be sent to --upstream: ${reasonOf(cause)}`, { cause });
		complain(`Codex runs unpruned: ${reasonOf(cause)}`);
	});
	// Codex has the screen while it runs, so warnings wait.
	const warnings: string[] = [];
	const contextWindow = found?.settings.config.model_context_window as number | undefined;
	const options = { preset, model: contextWindow ? { contextWindow } : undefined };
	const session = new Session(options, shadow, (what, error) => warnings.push(`${what}: ${reasonOf(error)}`));
	const code = await (found
		? runBehindProxy({ ...found, hostArgs, codexArgs, shadow, chosen }, session)
		: runHost(CODEX, hostArgs));
	for (const warning of warnings) complain(warning);
	complain(closingLine(await session.saved(), shadow));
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
async function findProvider(args: CodexArguments): Promise<Pick<Launch, "settings" | "provider">> {
	if (args.bypassFlag) throw new Error(`with --${args.bypassFlag} its requests do not pass through secateur`);
	const settings = await readSettings(args);
	const env = { ...process.env, ...bypassFor(LOOPBACK, { ...process.env, ...settings.dotenv }), ...settings.dotenv };
	if (proxyFor(new URL(`http://${LOOPBACK}`), env)) throw new Error(`NO_PROXY in its .env lacks ${LOOPBACK}`);
	return { settings, provider: providerIn(settings) };
}

async function runBehindProxy({ hostArgs, codexArgs, shadow, chosen, settings, provider }: Launch, session: Session) {
	const env = { ...process.env, ...settings.dotenv };
	const carriers = [OWN_CARRIER, provider.carrier];
	const accountsUrl = settings.config.chatgpt_base_url as string | undefined;
	const ended = new AbortController();
	const workspaceOf = workspaceFinder(flagsFor(accountsUrl ? { chatgpt_base_url: accountsUrl } : {}), ended.signal);
	const route = {
		session,
		network: new Network(env),
		upstream: { chosen, configured: provider.baseUrl, isBuiltIn: provider.isBuiltIn, accountsUrl, workspaceOf },
		ownHeaders: {
			[provider.carrier.header]: env[provider.carrier.variable]?.trim() || undefined,
			[OWN_CARRIER.header]: undefined,
		},
	};
	const proxy = await startProxy(route, pathFor(chosen ?? provider.baseUrl, settings.hasChatGptLogin));
	const overrides = {
		...provider.overridesFor(proxy.modelUrl),
		...hidingFromCommands(settings, carriers),
		// Packing a whole history for the way to us would only take time.
		...(!shadow && { ...recallOverridesFor(proxy.recallUrl), "features.enable_request_compression": false }),
	};
	const secrets = Object.fromEntries(carriers.map(({ variable }) => [variable, proxy.secret]));
	const args = withFlags(hostArgs, [...flagsFor(overrides), ...codexArgs.standaloneFlags]);
	try {
		return await runHost(CODEX, args, { ...secrets, ...bypassFor(LOOPBACK, env) });
	} finally {
		ended.abort();
		proxy.close();
	}
}
