// A table is filtered in place, so a download takes its filters from the address as it is now.
for (const type of ["pointerdown", "click"]) {
  addEventListener(type, ({ target }) => {
    const link = target.closest?.(".downloads a");
    if (!link) return;
    const names = new URLSearchParams(location.search);
    names.set("download", new URLSearchParams(link.search).get("download"));
    link.search = names;
  });
}
