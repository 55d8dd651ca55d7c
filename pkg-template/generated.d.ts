// Modules that the build makes: see scripts/lib/generated.mjs.

declare module "generated:glue" {
	/** A fresh copy of wasm-bindgen's glue, which serves both as the wasm's imports and as its typed exports. */
	export function createGlue(): typeof import("generated:bindings") & {
		__wbg_set_wasm(exports: WebAssembly.Exports): void;
	};
}

declare module "generated:wasm-base64" {
	const base64: string;
	export default base64;
}

declare module "generated:page" {
	/** report/page.ts, bundled. Safe inside a script element. */
	export const script: string;
	/** The style sheets that report/page.ts imports. Safe inside a style element. */
	export const style: string;
}

declare module "*.css";

declare module "*.wasm" {
	const module: WebAssembly.Module;
	export default module;
}

declare module "*.wasm?module" {
	export { default } from "*.wasm";
}

declare module "generated:pako" {
	export { Inflate } from "pako";
}
