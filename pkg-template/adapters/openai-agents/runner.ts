import {
	type AgentInputItem,
	getDefaultModel,
	type Model,
	type NonStreamRunOptions,
	OpenAIConversationsSession,
	type RunConfig,
	RunContext,
	Runner,
	RunState,
} from "@openai/agents";
import { fieldsOf } from "../../host/fields.ts";
import type { AdapterOptions } from "../../host/options.ts";
import { Pruner } from "../../host/pruner.ts";
import { type AnyAgent, currentAgentName, equip, needsOwnCall } from "./agents.ts";
import { prunedIn } from "./model.ts";
import { offerRecall } from "./recall.ts";
import { carrying, type PruningContext, type Run } from "./run.ts";

/** The options of `pruningRunner`. `notes.model` is a `Model`, or a name that the runner's provider knows. */
export type PruningOptions = AdapterOptions<AgentInputItem, PruningContext, string | Model>;

type Input = string | AgentInputItem[] | RunState<unknown, AnyAgent>;

/**
 * A `Runner` that prunes each request, marks the cache and gives its agents the recall tool. `config` is what
 * `new Runner` takes. The session and `result.history` stay whole, which they would not if you pruned in
 * `callModelInputFilter`.
 *
 * @example
 * import { pruningRunner } from "secateur/openai-agents";
 *
 * const result = await pruningRunner().run(agent, "Fix the failing test.", { maxTurns: 200 });
 */
export function pruningRunner(options: PruningOptions = {}, config: Partial<RunConfig> = {}): Runner {
	const pruner = new Pruner("openai-agents", options);
	const isModel = (model: unknown) => typeof model === "string" || typeof fieldsOf(model).getResponse === "function";
	pruner.expectNoteModel(isModel, "a model of the Agents SDK, or the name of one");
	const runner = new Runner(config);
	const getModel = (name?: string) => runner.config.modelProvider.getModel(name);

	const runAgent = async (agent: AnyAgent, input: Input, runOptions: NonStreamRunOptions<unknown> = {}) => {
		const runContext = contextOf(input, runOptions.context);
		// The tool reads the history, which a run that leaves it to the server does not have.
		const isOnServer = Boolean(runOptions.previousResponseId || runOptions.conversationId);
		const recallName = pruner.isShadow || isOnServer ? undefined : pruner.recallName;
		offerRecall(runContext, (name, offeredTo) => {
			const needs = needsOwnCall(offeredTo, runner.config.modelSettings);
			return name === recallName && pruner.addsRecallTo({ hasTools: true, needsOwnCall: needs });
		});
		const subagents = await pruner.guard([], () => equip(agent, recallName));

		let sessionId: Promise<string> | undefined;
		const context = async () => {
			const name = currentAgentName() ?? agent.name;
			sessionId ??= runOptions.session?.getSessionId();
			return {
				conversationId: (await sessionId) ?? runner.config.groupId,
				agent: name,
				runContext: runContext.context,
			};
		};
		const run: Run = {
			pruner,
			recalls: new Map(),
			subagents,
			hasSession: Boolean(runOptions.session),
			keepsStamps: !(runOptions.session instanceof OpenAIConversationsSession),
			context,
			getModel,
		};

		// A run reaches its models through the config, so it has a runner of its own. Its events go to the user's listeners.
		const own = new Runner(config);
		Object.assign(own.config, configFor(run, runner.config));
		own.emit = (...event) => runner.emit(...event);
		return own.run(agent, input, { ...runOptions, context: runContext });
	};
	runner.run = runAgent as Runner["run"];
	return runner;
}

/** An agent that is used as a tool inherits the provider and the model, and so is pruned as a part of the run. */
function configFor(run: Run, config: Partial<RunConfig>): Partial<RunConfig> {
	const { model, modelSettings } = config;
	const getModel = async (name?: string) => prunedIn(run, await run.getModel(name), name || getDefaultModel());
	return {
		...config,
		modelProvider: carrying(run, { getModel }),
		model: typeof model === "object" ? prunedIn(run, model) : model,
		modelSettings: carrying(run, { ...modelSettings }),
	};
}

/** The object that the SDK will hand to the run's tools. */
function contextOf(input: Input, given: unknown): RunContext<unknown> {
	if (input instanceof RunState) return input._context;
	return given instanceof RunContext ? given : new RunContext(given);
}
