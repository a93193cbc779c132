import assert from "node:assert/strict";
import { test } from "node:test";
import { eventually, expectAccessible, expectText, link, open } from "../support/browser.mjs";

/** @param {import("playwright-core").Page} page */
const outputShape = (page) => page.getByRole("status", { name: "Output shape" });

test("the course is fetched only when it is opened, and only once", async (t) => {
  let fetched = 0;
  const page = await open(t, "", {
    prepare: (it) => it.on("request", (request) => (fetched += Number(request.url().includes("lessons/course")))),
  });
  await outputShape(page).waitFor();
  assert.equal(fetched, 0);
  for (const view of ["Lessons", "Memory", "Lessons"]) {
    await page.getByRole("navigation", { name: "Views" }).getByRole("link", { name: view }).click();
    if (view === "Lessons") await page.getByRole("heading", { name: "The window" }).waitFor();
  }
  assert.equal(fetched, 1);
});

test("a lesson and its example have an address, and Back returns to them", async (t) => {
  const page = await open(t, link({ tab: "lessons", lesson: "ceil-mode" }));
  await expectText(outputShape(page), /^1 × 1 × 2 × 2$/);
  await page.getByRole("link", { name: "the last example" }).click();
  await page.getByRole("button", { name: "A dropped window", pressed: true }).waitFor();
  await page.getByRole("button", { name: "Round up" }).click();
  await expectText(outputShape(page), /^1 × 1 × 3 × 3$/);
  await page.getByRole("link", { name: "Next: Transposed convolution" }).click();
  await expectText(outputShape(page), /^1 × 1 × 7 × 7$/);
  await expectText(page.locator(":focus"), /^Transposed convolution$/);
  assert.equal(new URL(page.url()).hash, "#tab=lessons&lesson=transposed");
  await page.goBack();
  await expectText(outputShape(page), /^1 × 1 × 3 × 3$/);
});

test("a lesson's code can be changed, and opened in the Window view", async (t) => {
  const page = await open(t, link({ tab: "lessons", lesson: "stride" }));
  await page.getByRole("textbox", { name: "Code", exact: true }).fill("nn.Conv2d(1, 1, 3, stride=4)");
  await expectText(outputShape(page), /^1 × 1 × 2 × 2$/);
  await page.getByRole("link", { name: "Open in Window" }).click();
  await page.getByRole("navigation", { name: "Course" }).waitFor({ state: "detached" });
  await expectText(page.getByRole("textbox", { name: "Code", exact: true }), /stride=4/);
});

test("a prediction is checked, shown as a diagram, and asked again with new numbers", async (t) => {
  const page = await open(t, link({ tab: "lessons", lesson: "window" }));
  const quiz = page.getByRole("region", { name: "Predict, then check" });
  const [question, verdict] = [quiz.locator(".lesson-question"), quiz.getByRole("status", { name: "Verdict" })];
  const answer = async (/** @type {number} */ error) => {
    const [input, kernel] = ((await question.innerText()).match(/\d+/g) ?? []).map(Number);
    const right = Number(input) - Number(kernel) + 1;
    await quiz.getByRole("textbox", { name: "Your answer" }).fill(String(right + error));
    await page.keyboard.press("Enter");
    return right;
  };
  await quiz.getByRole("button", { name: "Check" }).click();
  await expectText(verdict, /whole number/);
  assert.equal(await quiz.getByRole("application").count(), 0);

  const right = await answer(0);
  await expectText(verdict, new RegExp(`^Right.* = ${right}\\.$`));
  await expectText(quiz.getByRole("status", { name: "Output shape" }), new RegExp(`× ${right}$`));

  const before = await question.innerText();
  await quiz.getByRole("button", { name: "New numbers" }).click();
  await eventually(async () => assert.notEqual(await question.innerText(), before));
  assert.equal(await quiz.getByRole("application").count(), 0);
  const next = await answer(1);
  await expectText(verdict, new RegExp(`^Not ${next + 1}\\..* = ${next}\\.$`));
});

test("every lesson draws, and fits a phone", async (t) => {
  const page = await open(t, link({ tab: "lessons" }), {
    viewport: { width: 390, height: 800 },
    reducedMotion: "reduce",
  });
  const lessons = page.getByRole("navigation", { name: "Course" }).getByRole("link");
  await lessons.first().waitFor();
  assert.equal(await lessons.count(), 12);
  for (const lesson of await lessons.all()) {
    const name = await lesson.innerText();
    await lesson.click();
    await page.getByRole("heading", { name, exact: true }).waitFor();
    await page.locator(".lesson-figure :is(svg path, figure)").first().waitFor({ state: "attached" });
    assert.equal(await page.getByRole("alert").count(), 0, name);
    assert.equal(await page.evaluate("document.documentElement.scrollWidth"), 390, name);
  }
});

for (const [colorScheme, lesson] of /** @type {const} */ ([
  ["light", "porting"],
  ["light", "receptive-field"],
  ["dark", "memory"],
])) {
  test(`axe-core finds nothing in the ${lesson} lesson once answered, in ${colorScheme}`, async (t) => {
    const page = await open(t, link({ tab: "lessons", lesson }), { colorScheme, reducedMotion: "reduce" });
    await page.getByRole("textbox", { name: "Your answer" }).fill("999");
    await page.keyboard.press("Enter");
    await page.getByRole("textbox", { name: "The question’s code" }).waitFor();
    await expectAccessible(page);
  });
}

test("a failed download of the course is said plainly", async (t) => {
  const page = await open(t, link({ tab: "lessons" }), {
    allowErrors: true,
    prepare: (it) => it.route("**/lessons/course.txt", (route) => route.abort()),
  });
  await expectText(page.getByRole("alert"), /could not be downloaded/);
});
