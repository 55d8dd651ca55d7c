// The package's own name resolves to the loader that suits the platform.
import "secateur";

export * from "../adapters/openai-agents.ts";
