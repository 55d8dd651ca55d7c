// Calls one of the host's models. pi 1 has a method for that, and older hosts leave it to their library, pi-ai.
import { existsSync, realpathSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { causeOf } from "../../host/fields.ts";
import { isOhMyPi, type PiHost, type PiPrompt, type RegisteredModel, type StreamSimple } from "../host.ts";
import type { Session } from "../session.ts";

export async function streamReply(session: Session, model: RegisteredModel, prompt: PiPrompt, options: object) {
	const { modelRegistry } = session.ctx;
	if (modelRegistry.streamSimple) return modelRegistry.streamSimple(model, prompt, options);
	const streamSimple = await streamSimpleOf(session.host);
	return streamSimple(model, prompt, { ...options, ...(await credentialsFor(model, session)) });
}

async function credentialsFor(model: RegisteredModel, { ctx: { modelRegistry }, id }: Session): Promise<object> {
	if (modelRegistry.resolver) return { apiKey: modelRegistry.resolver(model, id) };
	const { ok, error, apiKey, headers } = await modelRegistry.getApiKeyAndHeaders(model);
	if (!ok) throw new Error(error);
	return { apiKey, headers };
}

async function streamSimpleOf(host: PiHost): Promise<StreamSimple> {
	try {
		// oh-my-pi answers this import with its own library, if the name is written out.
		const library: object = await (isOhMyPi(host) ? import("@earendil-works/pi-ai") : import(libraryOfPi()));
		if ("streamSimple" in library) return library.streamSimple as StreamSimple;
		throw new Error("its pi-ai has no streamSimple");
	} catch (error) {
		throw new Error(`this host's models cannot be called (${causeOf(error)}). Use pi 1, or turn notes off.`);
	}
}

/** pi 0.74 lends its library only to extensions that it transpiles, so ours finds it as pi's own script does. */
function libraryOfPi(): string {
	const name = "@earendil-works/pi-ai";
	const folders = createRequire(realpathSync(process.argv[1] ?? "")).resolve.paths(name) ?? [];
	const file = folders.map((folder) => join(folder, name, "dist/index.js")).find(existsSync);
	if (!file) throw new Error("its pi-ai was not found");
	return pathToFileURL(file).href;
}
