// The providers that Codex may use, and the settings that put the proxy before each.

import { fieldsOf } from "../host/fields.ts";
import type { Overrides } from "./arguments.ts";
import type { Settings, Table } from "./settings.ts";

/** A header that Codex fills from a variable. The secret goes this way, since any user can read a command line. */
export interface Carrier {
	header: string;
	variable: string;
}

export const OWN_CARRIER: Carrier = { header: "x-secateur-secret", variable: "SECATEUR_SECRET" };
/** The built-in provider takes no new header, so this one is borrowed. The proxy puts the user's own value back. */
export const BORROWED_CARRIER: Carrier = { header: "openai-project", variable: "OPENAI_PROJECT" };
/** These sign their requests, or choose their own address. */
const CLOUD_PROVIDER = /^(amazon-bedrock|gcp$)/;

export interface Provider {
	isBuiltIn: boolean;
	/** Left out, Codex chooses by the login. */
	baseUrl: URL | undefined;
	carrier: Carrier;
	/** The settings that send its requests to this address. */
	overridesFor(proxyUrl: string): Overrides;
}

/**
 * The chosen provider comes first. The others follow, since a resumed thread goes back to the one that it began with.
 * Throws where the chosen one's requests would pass the proxy by, or where it might not send them as Codex does.
 */
export function providersIn(settings: Settings): Provider[] {
	const { config, enforced, requirements } = settings;
	const isEnforced = ["model_provider", "model_providers", "openai_base_url"].some((key) => key in enforced);
	if (isEnforced || requirements.modelProvider || requirements.modelProviders) {
		throw new Error("an administrator has fixed its provider");
	}
	if (fieldsOf(requirements.application).network) throw new Error("an administrator limits where it may connect");
	const chosen = String(config.model_provider ?? "openai");
	return [...new Set([chosen, "openai", ...Object.keys(fieldsOf(config.model_providers))])].flatMap((id) => {
		try {
			return providerOf(id, settings);
		} catch (error) {
			if (id === chosen) throw error;
			return [];
		}
	});
}

function providerOf(id: string, { config, dotenv }: Settings): Provider {
	const provider = id === "openai" ? builtIn(config) : custom(id, fieldsOf(fieldsOf(config.model_providers)[id]));
	const { variable } = provider.carrier;
	if (variable in dotenv) throw new Error(`its .env sets ${variable}; set that in your shell instead`);
	return provider;
}

function builtIn({ openai_base_url: baseUrl }: Table): Provider {
	return {
		isBuiltIn: true,
		baseUrl: baseUrl ? webUrl(baseUrl, "openai_base_url") : undefined,
		carrier: BORROWED_CARRIER,
		overridesFor: (proxyUrl) => ({ openai_base_url: proxyUrl }),
	};
}

function custom(id: string, { base_url: baseUrl, aws }: Table): Provider {
	// A flag's key cannot hold a dot.
	if (!baseUrl || aws || CLOUD_PROVIDER.test(id) || /[.=]/.test(id)) {
		throw new Error(`the provider "${id}" cannot be put behind a proxy`);
	}
	const key = `model_providers.${id}`;
	return {
		isBuiltIn: false,
		baseUrl: webUrl(baseUrl, `${key}.base_url`),
		carrier: OWN_CARRIER,
		overridesFor: (proxyUrl) => ({
			[`${key}.base_url`]: proxyUrl,
			[`${key}.supports_websockets`]: false,
			[`${key}.env_http_headers.${OWN_CARRIER.header}`]: OWN_CARRIER.variable,
		}),
	};
}

/** The error leaves the value out, since it may hold a key. */
export function webUrl(value: unknown, name: string): URL {
	if (/^https?:\/\//i.test(String(value)) && URL.canParse(String(value))) return new URL(String(value));
	throw new Error(`${name} must be an http or https URL`);
}
