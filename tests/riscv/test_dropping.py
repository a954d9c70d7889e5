from playwright.sync_api import expect


def test_a_log_is_opened_together_with_its_program(view, workload):
    viewer = view()

    def choose(button, *files):
        with viewer.page.expect_file_chooser() as chooser:
            viewer.button(button).click()
        chooser.value.set_files(files)

    viewer.page.get_by_text("Options").click()
    viewer.page.get_by_label("Clock period").fill("125MHz")
    choose("Choose files", workload.elf)
    expect(viewer.page.get_by_role("alert")).to_contain_text("workload.elf is a program")
    choose("Choose another", workload.elf, workload.log)
    expect(viewer.page.locator(".toolbar h1")).to_have_text(workload.log.name)
    expect(viewer.open_panel("Instructions").get_by_label("Profile")).to_contain_text("guarded")
    viewer.search("addi")
    viewer.open_panel("Selection")
    expect(viewer.fact("Duration")).to_have_text("1 cycle")
    viewer.page.keyboard.press("u")
    expect(viewer.fact("Duration")).to_have_text("8 ns")
