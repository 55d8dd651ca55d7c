// The provider that Codex has been set to use, and the settings that put the proxy before it.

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
const BORROWED_CARRIER: Carrier = { header: "openai-project", variable: "OPENAI_PROJECT" };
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

/** Throws where requests would pass the proxy by, or where it cannot know that it would send them as Codex does. */
export function providerIn({ config, enforced, requirements, dotenv }: Settings): Provider {
	const isEnforced = ["model_provider", "model_providers", "openai_base_url"].some((key) => key in enforced);
	if (isEnforced || requirements.modelProvider || requirements.modelProviders) {
		throw new Error("an administrator has fixed its provider");
	}
	if (fieldsOf(requirements.application).network) throw new Error("an administrator limits where it may connect");
	const id = String(config.model_provider ?? "openai");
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

/** The settings that keep the secret from the model's commands. They get the user's own value, if they would have. */
export function hidingFromCommands({ config }: Settings, carriers: Carrier[]): Overrides {
	const { set, inherit = "all", exclude, filters } = fieldsOf(config.shell_environment_policy);
	const inheritsAll = inherit === "all" && !exclude && !filters;
	const variables = carriers.map(({ variable }) => variable).filter((variable) => !(variable in fieldsOf(set)));
	const ownValueOf = (variable: string) => (inheritsAll && process.env[variable]) || "";
	return Object.fromEntries(variables.map((name) => [`shell_environment_policy.set.${name}`, ownValueOf(name)]));
}
