import { button, deployed, hold, pane, row, stations, value, wire } from "./editors";
import { expect, test } from "./fixture";

test.use({ files: stations });

test.beforeEach(async ({ page, open }) => {
  await open("#/model/station");
  await page.getByRole("radio", { name: "100%" }).click();
  await page.getByRole("radio", { name: "Visual mapper" }).click();
  await expect(page.getByText("5 unmapped")).toBeVisible();
});

test("the browser asks before work that is not applied is left", async ({ page }) => {
  await button(page, "Suggest").click();
  await expect(button(page, "Apply")).toBeEnabled();
  const asked = page.waitForEvent("dialog");
  await page.close({ runBeforeUnload: true });
  const dialog = await asked;
  expect(dialog.type()).toBe("beforeunload");
  await dialog.dismiss();
});

test("dragging builds toNumber into geoPoint", async ({ page, daemon }) => {
  const before = daemon.read("stations.hcl");
  const [input, output] = [pane(page, "Input"), pane(page, "Output")];
  const sidebar = page.getByRole("complementary", { name: "Transforms" });
  const canvas = page.locator(".wiring");
  const { width } = (await canvas.boundingBox())!;
  const drop = (name: string, share: number, y: number) =>
    button(sidebar, name).dragTo(canvas, { targetPosition: { x: width * share, y } });
  await drop("toNumber", 0.38, 320);
  await drop("toNumber", 0.38, 400);
  await drop("geoPoint", 0.57, 350);
  const [numbers, point] = [pane(page, "toNumber"), pane(page, "geoPoint")];

  await wire(page, row(input, "source.lon"), row(numbers.first(), "value"));
  await wire(page, row(input, "source.lat"), row(numbers.last(), "value"));
  await wire(page, numbers.first().locator("header"), row(point, "longitude"));
  await wire(page, numbers.last().locator("header"), row(point, "latitude"));
  await hold(page, point.locator("header"), row(output, "location"));
  await expect(row(output, "location")).toHaveAttribute("data-welcome", "fits");
  await expect(row(output, "opened")).toHaveAttribute("data-welcome", "refuses");
  await page.mouse.up();

  const built = "geoPoint(toNumber(source.lon), toNumber(source.lat))";
  await expect(page.getByRole("complementary", { name: "Inspector" })).toContainText(built);
  await expect(value(page)).toHaveText('{"type":"Point","coordinates":[13.4,52.5]}');
  await expect(page.getByText("4 unmapped")).toBeVisible();
  await button(page, "Apply").click();
  await expect(page.getByRole("group", { name: "Draft" })).toBeVisible();

  // The fields that were not touched keep their own spelling.
  const after = await deployed(page, daemon, "stations.hcl");
  expect(after.replace(/\n+ {2}field "location" \{ expr = "(.*)" \}/, (_, text) => (text === built ? "" : "?"))).toBe(
    before,
  );
  expect(after).toContain(built);
});

test("conversions, literals, the inspector and Suggest map the rest", async ({ page, daemon }) => {
  const [input, output] = [pane(page, "Input"), pane(page, "Output")];
  const sidebar = page.getByRole("complementary", { name: "Transforms" });
  const inspector = page.getByRole("complementary", { name: "Inspector" });
  const choose = (label: string, option: string) =>
    inspector.getByLabel(label, { exact: true }).selectOption({ label: option });
  await expect(pane(page, "Expression")).toContainText("(source.height + 0) * 3.28");

  await wire(page, row(input, "source.opened"), row(output, "opened"));
  await button(page, "Convert with toDate").click();
  await expect(value(page)).toHaveText('"2020-05-17"');

  await button(sidebar, "stringConcat").click();
  await inspector.getByLabel("Value of separator").fill(" / ");
  await choose("value 1", 'source["First Name"]');
  await choose("value 2", "source.last_name");
  await wire(page, pane(page, "stringConcat").locator("header"), row(output, "title"));
  await expect(value(page)).toHaveText('"North / Gate"');

  await button(sidebar, "toString").click();
  await choose("value", "source.id");
  await button(output, "code").click();
  await choose("From", "toString(source.id)");
  await expect(inspector.locator("pre")).toHaveText("toString(source.id)");
  await page.locator(".transform", { hasText: "upper" }).locator("header").click();
  await page.keyboard.press("Delete");
  await expect(pane(page, "upper")).toBeHidden();

  await button(sidebar, "Integer").click();
  await inspector.getByLabel("Value", { exact: true }).fill("9007199254740993");
  await button(output, "serial").click();
  await choose("From", "Integer 9007199254740993");
  await expect(value(page)).toHaveText("9007199254740993");

  await button(sidebar, "Point").click();
  await button(output, "location").click();
  await choose("From", "Point POINT(0 0)");
  await expect(value(page)).toContainText('"coordinates":[0,0]');

  await wire(page, row(input, "source.last_name"), output.getByText("Drop here for a new field"));
  await button(page, "Suggest").click();
  await expect(page.getByText("0 unmapped")).toBeVisible();

  // Work that is not applied outlasts a look at the other view.
  await page.getByRole("radio", { name: "Fields" }).click();
  await page.getByRole("radio", { name: "Visual mapper" }).click();
  await button(page, "Apply").click();
  await expect(page.getByRole("group", { name: "Draft" })).toBeVisible();
  await expect(pane(page, "Point")).toBeVisible();

  await deployed(page, daemon);
  daemon.command("replay", "stations");
  expect(daemon.query("SELECT opened, title, serial, height FROM stations").at(-1)).toBe(
    "2020-05-17\tNorth / Gate\t9007199254740993\t12.50",
  );
  expect(daemon.read("stations.hcl")).toContain('field "last_name" { expr = "source.last_name" }');
});
