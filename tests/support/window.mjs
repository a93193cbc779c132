// The parts of the Window view and of the element, by their accessible names.
import { expectText } from "./browser.mjs";

/** @typedef {import("playwright-core").Page | import("playwright-core").Locator} Scope */

/** @param {Scope} scope */
export const code = (scope) => scope.getByRole("textbox", { name: "Code" });

/** @param {Scope} scope */
export const stage = (scope) => scope.getByRole("application", { name: "Diagram" });

/** What screen readers are told of the picture. @param {Scope} scope */
export const sentence = (scope) => stage(scope).locator("[aria-live]");

/** @param {Scope} scope */
export const scrubber = (scope) => scope.getByRole("slider", { name: "Step" });

/** @param {Scope} scope @param {string} name */
export const button = (scope, name) => scope.getByRole("button", { name, exact: true });

/** @param {Scope} scope @param {string} name */
export const radio = (scope, name) => scope.getByRole("radio", { name, exact: true });

/** @param {Scope} scope @param {string} name */
export const menu = (scope, name) => scope.getByRole("combobox", { name, exact: true });

/** @param {Scope} scope @param {string} name */
export const stepper = (scope, name) => scope.getByRole("spinbutton", { name, exact: true });

/** Waits for the "Output shape". @param {Scope} scope @param {string} shape Such as `1x1x3x3`. */
export function expectShape(scope, shape) {
  const pattern = new RegExp(`^${shape.replaceAll("x", " × ").replaceAll("?", "\\?")}$`);
  return expectText(scope.getByRole("status", { name: "Output shape" }), pattern);
}

/** @param {import("playwright-core").Page} page */
export const clipboard = (page) => page.evaluate(() => navigator.clipboard.readText());
