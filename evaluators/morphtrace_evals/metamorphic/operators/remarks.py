"""Sentences that bear on nothing.

None holds a request, a complaint, a number, a date or a negation, and none is about money,
orders, devices, travel, health or the weather: any of those could change what is being asked.
"""


def _lines(block: str) -> tuple[str, ...]:
    return tuple(line.strip() for line in block.strip().splitlines())


LEAD_INS = {
    "en": ("By the way, ", "Incidentally, ", "As an aside, ", "Unrelated, but "),
    "zh": ("对了，", "顺带说句，", "说句题外话，", "话说，"),
}
REMARKS = {
    "en": _lines("""
        My neighbour is painting the fence green.
        A pigeon just landed on the windowsill.
        The cat is asleep on the sofa again.
        My cousin has taken up pottery.
        I am sitting by the window at the moment.
        The tulips in the park have come out.
        Someone across the street is flying a kite.
        My grandfather used to keep bees.
        The fern on my desk has grown a fresh leaf.
        I recently learned how to fold paper cranes.
        A squirrel keeps running along the garden wall.
        My sister is knitting a very long scarf.
        The children next door are building a sandcastle.
        I have always been fond of lighthouses.
        There is a big oak tree outside my building.
        My uncle collects seashells.
        The ducks are back on the pond.
        I am halfway through a jigsaw puzzle.
        Our hallway has yellow wallpaper.
        My niece drew a picture of a giraffe.
        The library near me has a lovely wooden staircase.
        I used to sketch birds when I was younger.
        A friend of mine is growing a beard.
        The ivy has reached the top of the shed.
        My goldfish is swimming in circles.
        I saw a hedgehog under the hedge earlier.
        My aunt keeps a tortoise in her garden.
        The old town square has a stone fountain.
        I happen to be wearing striped socks.
        My brother is teaching himself to juggle.
        A butterfly is resting on the balcony rail.
        Our street is lined with maple trees.
    """),
    "zh": _lines("""
        邻居正在给篱笆刷漆。
        窗台上刚落了只鸽子。
        我家的猫又在沙发上睡着了。
        我表姐最近迷上了陶艺。
        我这会儿正坐在窗边。
        公园里的郁金香开了。
        马路对面有人在放风筝。
        我爷爷以前养过蜜蜂。
        桌上的绿萝长出了嫩叶。
        我最近学会了折纸鹤。
        有只松鼠在院墙上跑来跑去。
        我姐姐在织很长的围巾。
        隔壁的孩子们在堆沙堡。
        我从小就喜欢灯塔。
        楼下有棵很粗的梧桐树。
        我舅舅喜欢收集贝壳。
        池塘里的鸭子又游回来了。
        我的拼图快拼完了。
        我家走廊贴着黄色的墙纸。
        我侄女画了只长颈鹿。
        图书馆的木楼梯挺漂亮的。
        我小时候常去河边写生。
        我有个朋友留起了胡子。
        爬山虎已经爬到屋顶了。
        我养的金鱼正在缸里转圈。
        刚才草丛里钻出来只刺猬。
        我姑姑在院子里养了乌龟。
        老城的广场上有座石头喷泉。
        我正好穿着条纹袜子。
        我弟弟最近在练毛笔字。
        阳台的栏杆上停着只蝴蝶。
        我们这条街种满了银杏。
    """),
}
# For retrieved context, which reads like a reference work and not like chat.
PASSAGES = {
    "en": _lines("""
        Lichens grow slowly on bare rock. Each is a partnership between a fungus and an alga.
        Sea otters float on their backs. They wrap themselves in kelp to keep from drifting.
        Basalt forms when lava cools quickly. It often cracks into tall, regular columns.
        Herons hunt in shallow water. They stand still until a fish swims within reach.
        Bamboo is a kind of grass. Its hollow stems are divided by solid joints.
        Moths are drawn to pale blossoms. Their feathery antennae pick up faint scents.
        Glaciers carve broad valleys. They leave ridges of gravel behind as they retreat.
        Beavers build lodges from branches and mud. The entrance lies under the water.
    """),
    "zh": _lines("""
        地衣在裸露的岩石上缓慢生长。它是真菌与藻类的共生体。
        海獭常仰面浮在水上。它们用海藻缠住身体，防止被海流冲走。
        玄武岩由熔岩迅速冷却而成。它常裂成高大整齐的石柱。
        苍鹭在浅水中捕食。它们静静站着，等鱼游到身边。
        竹子属于禾本科植物。它的茎是空心的，中间有节。
        飞蛾喜欢浅色的花朵。它们的触角能察觉微弱的气味。
        冰川能刨蚀出宽阔的山谷。消退时会留下成堆的砾石。
        河狸用树枝和泥巴筑巢。巢穴的入口藏在水下。
    """),
}
