import type { Code, PolicySettings, Spec, Values } from "./generated.js";

export type { Code, PolicySettings, Spec, Values };

/** One fault or warning. */
export interface Diagnostic {
  severity: "error" | "warning";
  code: Code;
  /** Such as `spec.daemon.statusPollPeriodSeconds`. Empty when no field is to blame. */
  path: string;
  message: string;
  /** The fix. */
  help: string | null;
  file?: string;
  /** From 1. */
  line?: number;
  /** In Unicode code points, from 1. */
  column?: number;
}

/** The result of `check`. */
export interface Report {
  /** Whether no error was found. */
  valid: boolean;
  /** The configurations that have no fault of their own. */
  configs: { name: string; file: string; spec: Spec }[];
  diagnostics: Diagnostic[];
}

/** One settled value, and where it came from. */
export interface Setting<T> {
  value: T;
  source: "flag" | "resource" | "default";
}

/** The result of `resolve`. */
export interface Resolved {
  config: { name: string; uid: string | null; generation: number | null } | null;
  /** Empty if there is an error, which never turns into defaults. */
  settings: { [Name in keyof Values]?: Setting<Values[Name]> };
  diagnostics: Diagnostic[];
}

/**
 * Checks YAML or JSON manifests as `bootc-config check` does.
 * @param settings The policy's settings, or the text of a file that holds them.
 */
export function check(text: string, settings?: PolicySettings | string | null): Report;

/**
 * Shows what the workloads would run with, as `bootc-config resolve --file` does.
 * @param flags The workload's command line, without its name.
 */
export function resolve(text: string, flags?: readonly string[] | null): Resolved;

/** The JSON Schema of a manifest. */
export function schema(): Record<string, unknown>;
