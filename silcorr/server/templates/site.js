// Filters, sorts and pages the table of pairs in place. Each of its states has an address, which also works by itself.
(() => {
  const STATE = [...Object.values(silcorr.FILTERS).flat(), "status", "members"];
  let shown = location.search, latest, typing, isChanged = false;

  const parsed = (html) => new DOMParser().parseFromString(html, "text/html");

  // The parameters by which the tabs, the form and a workload's page keep the table as it is now.
  function kept(hasTable) {
    const now = new URLSearchParams(location.search), state = [...STATE, "page"].map((name) => [name, now.get(name)]);
    return hasTable ? state : [["table", `${new URLSearchParams(state.filter(([, value]) => value))}` || null]];
  }
  const keeping = (link) => silcorr.changed(link, kept(/^(compare|pairs)\?/.test(link)));

  async function show(address, scrolls) {
    const target = (latest = new URL(address, location.href));
    const response = await fetch(`pairs${target.search}`).catch(() => null);
    const table = response?.ok && parsed(await response.text()).getElementById("pairs");
    if (target !== latest) return;
    if (!table) return location.assign(target); // the whole page says what is wrong
    const search = document.activeElement.matches("#pairs [type=search]") && document.activeElement;
    document.getElementById("pairs").replaceWith(table);
    if (search) table.querySelector("[type=search]").replaceWith(search), search.focus();
    history.pushState(null, "", target);
    [shown, isChanged] = [target.search, true];
    document.querySelector(".kept")?.remove();
    for (const link of document.querySelectorAll('.tabs a, a[href^="workload?"]')) link.setAttribute("href", keeping(link.getAttribute("href")));
    silcorr.renewLinks();
    dispatchEvent(new Event("hashchange")); // the scatter plot redraws its box from the address
    if (scrolls) table.scrollIntoView({ behavior: "smooth" });
  }

  const isOfTable = (address) => address.startsWith("?") && address.endsWith("#pairs");
  const search = (form) => show(`?${new URLSearchParams(new FormData(form))}#pairs`, false);

  document.addEventListener("click", (event) => {
    const link = event.target.closest("a"), address = link?.getAttribute("href") ?? "";
    if (!isOfTable(address) || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    show(address, !link.closest("#pairs thead"));
  });
  document.addEventListener("silcorr:go", (event) => {
    if (isOfTable(event.detail)) event.preventDefault(), show(event.detail, true);
    else if (isChanged && event.detail.startsWith("workload?")) event.preventDefault(), location.assign(keeping(event.detail));
  });
  document.addEventListener("submit", (event) => {
    if (event.target.closest("#pairs")) event.preventDefault(), clearTimeout(typing), search(event.target);
  });
  document.addEventListener("input", ({ target }) => {
    if (target.closest("#pairs")) clearTimeout(typing), (typing = setTimeout(() => search(target.form), 300));
  });
  addEventListener("popstate", () => location.search !== shown && location.reload());

  // An address holds only the fields that are filled in.
  addEventListener("formdata", ({ formData, target }) => {
    if (target.method === "post") return;
    if (isChanged && target.matches(".choices")) for (const [name, value] of kept(true)) formData.set(name, name === "page" ? "" : value ?? "");
    const fields = [...formData];
    for (const [name] of fields) formData.delete(name);
    for (const [name, value] of fields) if (value !== "") formData.append(name, value);
  }, true);

  // Paper has no next page to click, so it gets every row that passes the filters. Printing awaits no promise.
  addEventListener("beforeprint", () => {
    const table = document.querySelector("#pairs:has(.chip)"), request = new XMLHttpRequest();
    if (!table) return;
    request.open("GET", `pairs${silcorr.changed(location.search, [["download", "html"]])}`, false);
    request.send();
    if (request.status !== 200) return;
    const whole = table.cloneNode();
    whole.append(...parsed(request.responseText).querySelectorAll("main > :not(h1, .warnings)"));
    table.replaceWith(whole);
    addEventListener("afterprint", () => whole.replaceWith(table), { once: true });
  });

  silcorr.enliven(document);
})();
