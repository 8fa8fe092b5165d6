"""What runs behind stock nbgrader's commands and buttons. `course.adapter` names it."""
