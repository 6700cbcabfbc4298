// A classic script, because a browser refuses modules from file:// and the page must say why.
if (location.protocol === "file:") {
  for (const root of document.querySelectorAll(".explorer")) {
    root.dataset.state = "failed";
    root.querySelector(".explorer-status").textContent =
      "Browsers cannot run Python from a file:// page. Serve the book with “make book”.";
  }
}
