from playwright.sync_api import expect


def test_a_log_is_opened_together_with_its_program(view, workload):
    viewer = view()

    def choose(button, *files):
        with viewer.page.expect_file_chooser() as chooser:
            viewer.button(button).click()
        chooser.value.set_files(files)

    choose("Choose files", workload.elf)
    expect(viewer.page.get_by_role("alert")).to_contain_text("workload.elf is a program")
    choose("Choose another", workload.elf, workload.log)
    expect(viewer.page.locator(".toolbar h1")).to_have_text(workload.log.name)
    expect(viewer.open_panel("Instructions").get_by_label("Profile")).to_contain_text("guarded")
